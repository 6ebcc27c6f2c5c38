# Reads the C vtables of Microsoft's headers; see generate.sh.

function hsp_type(parameter,    words, stars) {
    gsub(/const /, "", parameter)
    stars = gsub(/[*[]/, " ", parameter)
    split(parameter, words, " ")
    if (words[1] ~ /^REF(IID|GUID)$/ || stars > 1)
        return pointer
    if (stars)
        return words[1] ~ /^(void|IUnknown|ID3D1[02][A-Za-z0-9]+)$/ ? "sptr" : pointer
    if (words[1] ~ /^(UINT64|LUID|D3D12_GPU_VIRTUAL_ADDRESS|D3D12_GPU_DESCRIPTOR_HANDLE)$/)
        return "int64"
    if (words[1] ~ /^(SIZE_T|HANDLE|D3D12_CPU_DESCRIPTOR_HANDLE)$/)
        return "sptr"
    return words[1] == "LPCWSTR" ? "wstr" : words[1] == "FLOAT" ? "float" : "int"
}

function add_method(text,    name, parameters, count, types, i) {
    match(text, /STDMETHODCALLTYPE \*[A-Za-z0-9]+/)
    name = substr(text, RSTART + 19, RLENGTH - 19)
    text = substr(text, RSTART + RLENGTH + 3)
    while (gsub(/\([^()]*\)/, "", text)) # The arguments of annotations.
        ;
    gsub(/ _[A-Za-z_]*_ /, " ", text)
    count = split(text, parameters, ",")
    for (i = 2; i <= count; i++)
        types = types (i > 2 ? "," : " ") hsp_type(parameters[i])
    methods[current, slots[current]] = name
    signatures[current, slots[current]++] = types
}

/MIDL_INTERFACE\("/ {
    split($0, quoted, "\"")
    getline
    iids[$1] = toupper(quoted[2])
    bases[$1] = $4
}
/typedef struct [A-Za-z0-9]+Vtbl/ { current = $3; sub(/Vtbl/, "", current); slots[current] = 0 }
/END_INTERFACE/ { current = "" }
/^#if !defined\(_WIN32\)/ { skipping = 1 }
/^#else/ { skipping = 0 }
current && !skipping && (text != "" || /STDMETHODCALLTYPE/) {
    text = text " " $0
    if (/;/) {
        add_method(text)
        text = ""
    }
}

END {
    slots["IUnknown"] = 3
    count = split(interfaces, names, /[ \n]+/)
    for (i = 1; i <= count; i++) {
        name = names[i]
        printf "\n#define global IID_%s \"{%s}\"\n#usecom global %s IID_%s \"{}\"\n", name, iids[name], name, name
        for (slot = slots[bases[name]]; slot < slots[name]; slot++)
            printf "#comfunc global %s_%s %d%s\n", name, methods[name, slot], slot, signatures[name, slot]
    }
}
