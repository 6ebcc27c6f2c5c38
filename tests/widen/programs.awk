# Writes programs.hlsli: `awk -f programs.awk > programs.hlsli`. Its functions are both HLSL and C, so the C compiler
# is the reference for the shaders. `u` is the same in a whole group, and `a`, `b` and `c` are not.
function below(limit) { state = state * 48271 % 2147483647; return int(state / 256) % limit }
function pick(words,   list) { return list[1 + below(split(words, list, " "))] }
function line(text) { printf "%" 4 * depth "s%s\n", "", text }
function open(text) { line(text " {"); depth++ }
function shut() { depth--; line("}") }
function test() { return "(" pick("u u a b c") " >> " below(20) " & " pick("1 3 7") ") " pick("== !=") " 0" }
function assignment(   kind) {
    kind = below(6)
    if (kind == 0) return "u = u * 747796405u + " below(1000) "u;"
    if (kind == 1) return "local[" pick("u a b") " >> 7 & 7] += " pick("a b c") ";"
    if (kind == 2) return pick("a b c") " ^= local[" pick("u a c") " >> 11 & 7];"
    if (kind == 3) return pick("a b c") " += TABLE(" pick("u a b") " >> 13 & 255);"
    return pick("a b") " = (c " pick("+ - ^") " " pick("u a b") ") * " 2 * below(100000) + 1 "u + " below(1000) "u;"
}
function statements(in_loop,   count) { for (count = 2 + below(2); count > 0; count--) statement(in_loop) }
function statement(in_loop,   kind, i) {
    kind = depth > 3 ? below(4) : below(10)
    if (kind < 3) {
        line(assignment())
    } else if (kind == 3) {
        open("if (" test() ")")
        line("c += " pick("u a b") ";")
        line(in_loop && below(4) ? pick("break; continue;") : "return a ^ c;")
        shut()
    } else if (kind < 6) {
        open("if (" test() ")"); statements(in_loop); shut()
        if (below(2)) { open("else"); statements(in_loop); shut() }
    } else if (kind < 9) {
        i = "i" ++loops
        open("for (uint " i " = " pick("u a b") " >> 9 & 3; " i " < 4; " i "++)"); statements(1); shut()
    } else {
        open("switch (" pick("u a b") " >> 5 & 3)")
        for (i = 0; i < 3; i++) line("case " i ": " assignment() " break;")
        shut()
    }
}
BEGIN {
    state = 20240229
    print "// Written by programs.awk. NOLINTBEGIN"
    for (program = 0; program < 6; program++) {
        open("static uint program" program "(uint u, uint a, uint b, uint c)")
        line("uint local[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };")
        statements(0); statements(0)
        line("return u + a + 3 * b + 5 * c + local[c & 7];")
        shut()
    }
    print "// NOLINTEND"
}
