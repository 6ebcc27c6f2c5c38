// Written by programs.awk. NOLINTBEGIN
static uint program0(uint u, uint a, uint b, uint c) {
    uint local[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    switch (u >> 5 & 3) {
        case 0: a += TABLE(a >> 13 & 255); break;
        case 1: c ^= local[a >> 11 & 7]; break;
        case 2: c += TABLE(u >> 13 & 255); break;
    }
    local[b >> 7 & 7] += a;
    a ^= local[u >> 11 & 7];
    if ((u >> 9 & 3) != 0) {
        c += a;
        return a ^ c;
    }
    a ^= local[c >> 11 & 7];
    if ((c >> 0 & 1) == 0) {
        if ((u >> 5 & 3) == 0) {
            if ((c >> 9 & 7) == 0) {
                c += a;
                return a ^ c;
            }
            for (uint i1 = u >> 9 & 3; i1 < 4; i1++) {
                u = u * 747796405u + 811u;
                if ((u >> 18 & 1) == 0) {
                    c += a;
                    continue;
                }
            }
        }
        c += TABLE(a >> 13 & 255);
    }
    else {
        switch (u >> 5 & 3) {
            case 0: b = (c + a) * 7167u + 686u; break;
            case 1: u = u * 747796405u + 72u; break;
            case 2: a += TABLE(b >> 13 & 255); break;
        }
        for (uint i2 = b >> 9 & 3; i2 < 4; i2++) {
            for (uint i3 = b >> 9 & 3; i3 < 4; i3++) {
                if ((u >> 11 & 1) == 0) {
                    c += b;
                    break;
                }
                u = u * 747796405u + 230u;
            }
            u = u * 747796405u + 305u;
            for (uint i4 = u >> 9 & 3; i4 < 4; i4++) {
                b = (c ^ a) * 136111u + 710u;
                if ((u >> 16 & 3) != 0) {
                    c += b;
                    continue;
                }
                if ((c >> 4 & 3) == 0) {
                    c += a;
                    return a ^ c;
                }
            }
        }
        if ((c >> 16 & 1) != 0) {
            for (uint i5 = u >> 9 & 3; i5 < 4; i5++) {
                c ^= local[a >> 11 & 7];
                b ^= local[c >> 11 & 7];
            }
            if ((u >> 0 & 7) != 0) {
                b ^= local[u >> 11 & 7];
                a += TABLE(a >> 13 & 255);
            }
        }
    }
    return u + a + 3 * b + 5 * c + local[c & 7];
}
static uint program1(uint u, uint a, uint b, uint c) {
    uint local[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    for (uint i6 = u >> 9 & 3; i6 < 4; i6++) {
        b = (c - b) * 177183u + 39u;
        u = u * 747796405u + 608u;
    }
    local[u >> 7 & 7] += a;
    if ((u >> 15 & 3) == 0) {
        local[a >> 7 & 7] += a;
        a += TABLE(a >> 13 & 255);
    }
    else {
        if ((b >> 17 & 7) != 0) {
            u = u * 747796405u + 558u;
            c += TABLE(b >> 13 & 255);
            for (uint i7 = u >> 9 & 3; i7 < 4; i7++) {
                u = u * 747796405u + 375u;
                local[a >> 7 & 7] += c;
            }
        }
        switch (b >> 5 & 3) {
            case 0: a = (c ^ b) * 129353u + 198u; break;
            case 1: b += TABLE(b >> 13 & 255); break;
            case 2: b = (c - a) * 84509u + 567u; break;
        }
    }
    a = (c ^ u) * 34145u + 667u;
    a = (c + a) * 175041u + 949u;
    return u + a + 3 * b + 5 * c + local[c & 7];
}
static uint program2(uint u, uint a, uint b, uint c) {
    uint local[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    a = (c + a) * 31257u + 652u;
    if ((u >> 14 & 3) != 0) {
        if ((u >> 14 & 1) != 0) {
            b ^= local[u >> 11 & 7];
            if ((a >> 1 & 1) != 0) {
                c ^= local[a >> 11 & 7];
                u = u * 747796405u + 911u;
            }
        }
        else {
            for (uint i8 = b >> 9 & 3; i8 < 4; i8++) {
                local[a >> 7 & 7] += c;
                a = (c ^ u) * 42845u + 771u;
            }
            a += TABLE(u >> 13 & 255);
            b ^= local[u >> 11 & 7];
        }
        for (uint i9 = a >> 9 & 3; i9 < 4; i9++) {
            switch (b >> 5 & 3) {
                case 0: b = (c - b) * 194923u + 437u; break;
                case 1: b = (c ^ b) * 160129u + 656u; break;
                case 2: u = u * 747796405u + 835u; break;
            }
            for (uint i10 = a >> 9 & 3; i10 < 4; i10++) {
                b = (c + b) * 55727u + 415u;
                a = (c - b) * 79u + 424u;
            }
        }
        if ((b >> 19 & 1) != 0) {
            a = (c ^ a) * 170719u + 492u;
            if ((u >> 12 & 3) == 0) {
                c += b;
                return a ^ c;
            }
        }
    }
    else {
        if ((u >> 13 & 1) == 0) {
            c += a;
            return a ^ c;
        }
        u = u * 747796405u + 461u;
    }
    for (uint i11 = u >> 9 & 3; i11 < 4; i11++) {
        b += TABLE(a >> 13 & 255);
        if ((a >> 13 & 3) == 0) {
            c += u;
            return a ^ c;
        }
    }
    if ((b >> 14 & 3) != 0) {
        switch (u >> 5 & 3) {
            case 0: a ^= local[c >> 11 & 7]; break;
            case 1: a = (c - u) * 167859u + 883u; break;
            case 2: a = (c ^ u) * 116375u + 274u; break;
        }
        if ((a >> 12 & 3) != 0) {
            if ((a >> 11 & 3) != 0) {
                c += b;
                return a ^ c;
            }
            a = (c + b) * 72309u + 402u;
        }
    }
    else {
        if ((u >> 3 & 1) == 0) {
            if ((u >> 11 & 3) != 0) {
                c += b;
                return a ^ c;
            }
            if ((c >> 14 & 1) == 0) {
                if ((b >> 14 & 1) != 0) {
                    c += a;
                    return a ^ c;
                }
                a ^= local[u >> 11 & 7];
            }
        }
        if ((u >> 2 & 1) != 0) {
            c += TABLE(a >> 13 & 255);
            local[a >> 7 & 7] += a;
            for (uint i12 = b >> 9 & 3; i12 < 4; i12++) {
                u = u * 747796405u + 218u;
                b = (c - u) * 10921u + 843u;
                a = (c - a) * 12255u + 303u;
            }
        }
        for (uint i13 = u >> 9 & 3; i13 < 4; i13++) {
            for (uint i14 = b >> 9 & 3; i14 < 4; i14++) {
                if ((u >> 12 & 3) != 0) {
                    c += a;
                    return a ^ c;
                }
                b = (c - a) * 162269u + 409u;
                local[b >> 7 & 7] += a;
            }
            for (uint i15 = u >> 9 & 3; i15 < 4; i15++) {
                a = (c + u) * 34785u + 861u;
                b = (c - b) * 161809u + 815u;
                u = u * 747796405u + 836u;
            }
            for (uint i16 = u >> 9 & 3; i16 < 4; i16++) {
                local[a >> 7 & 7] += a;
                u = u * 747796405u + 910u;
                a = (c + b) * 98617u + 495u;
            }
        }
    }
    switch (u >> 5 & 3) {
        case 0: local[a >> 7 & 7] += c; break;
        case 1: u = u * 747796405u + 612u; break;
        case 2: a = (c + u) * 77049u + 127u; break;
    }
    return u + a + 3 * b + 5 * c + local[c & 7];
}
static uint program3(uint u, uint a, uint b, uint c) {
    uint local[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    for (uint i17 = b >> 9 & 3; i17 < 4; i17++) {
        if ((b >> 3 & 7) == 0) {
            c += b;
            return a ^ c;
        }
        for (uint i18 = a >> 9 & 3; i18 < 4; i18++) {
            c += TABLE(u >> 13 & 255);
            if ((u >> 15 & 1) == 0) {
                c ^= local[c >> 11 & 7];
                b += TABLE(b >> 13 & 255);
                if ((a >> 13 & 7) == 0) {
                    c += b;
                    break;
                }
            }
        }
    }
    c += TABLE(b >> 13 & 255);
    for (uint i19 = u >> 9 & 3; i19 < 4; i19++) {
        for (uint i20 = u >> 9 & 3; i20 < 4; i20++) {
            a = (c ^ u) * 46809u + 156u;
            for (uint i21 = u >> 9 & 3; i21 < 4; i21++) {
                if ((u >> 0 & 7) == 0) {
                    c += u;
                    continue;
                }
                a = (c ^ u) * 129809u + 555u;
            }
        }
        for (uint i22 = u >> 9 & 3; i22 < 4; i22++) {
            for (uint i23 = u >> 9 & 3; i23 < 4; i23++) {
                if ((b >> 11 & 1) == 0) {
                    c += u;
                    return a ^ c;
                }
                if ((a >> 13 & 7) == 0) {
                    c += b;
                    return a ^ c;
                }
            }
            if ((b >> 9 & 7) != 0) {
                c += b;
                continue;
            }
            a += TABLE(b >> 13 & 255);
        }
    }
    for (uint i24 = a >> 9 & 3; i24 < 4; i24++) {
        a = (c + b) * 113095u + 681u;
        if ((u >> 18 & 7) != 0) {
            for (uint i25 = u >> 9 & 3; i25 < 4; i25++) {
                local[u >> 7 & 7] += c;
                a = (c + b) * 62051u + 930u;
                if ((u >> 17 & 1) != 0) {
                    c += u;
                    break;
                }
            }
            if ((a >> 11 & 7) != 0) {
                local[a >> 7 & 7] += b;
                u = u * 747796405u + 336u;
                local[b >> 7 & 7] += c;
            }
            switch (b >> 5 & 3) {
                case 0: a ^= local[a >> 11 & 7]; break;
                case 1: a = (c - u) * 177209u + 631u; break;
                case 2: b = (c - b) * 109411u + 368u; break;
            }
        }
        else {
            if ((c >> 18 & 7) != 0) {
                c += a;
                break;
            }
            for (uint i26 = b >> 9 & 3; i26 < 4; i26++) {
                u = u * 747796405u + 214u;
                b = (c - b) * 195863u + 132u;
                if ((u >> 9 & 1) != 0) {
                    c += a;
                    continue;
                }
            }
        }
        a += TABLE(a >> 13 & 255);
    }
    return u + a + 3 * b + 5 * c + local[c & 7];
}
static uint program4(uint u, uint a, uint b, uint c) {
    uint local[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    switch (a >> 5 & 3) {
        case 0: a = (c + a) * 161041u + 624u; break;
        case 1: b = (c - u) * 83811u + 172u; break;
        case 2: a = (c ^ a) * 168867u + 315u; break;
    }
    if ((c >> 4 & 7) == 0) {
        switch (a >> 5 & 3) {
            case 0: local[b >> 7 & 7] += b; break;
            case 1: a ^= local[u >> 11 & 7]; break;
            case 2: u = u * 747796405u + 320u; break;
        }
        for (uint i27 = u >> 9 & 3; i27 < 4; i27++) {
            for (uint i28 = a >> 9 & 3; i28 < 4; i28++) {
                a = (c - b) * 142275u + 225u;
                if ((u >> 14 & 3) == 0) {
                    c += b;
                    break;
                }
            }
            c += TABLE(a >> 13 & 255);
        }
        for (uint i29 = u >> 9 & 3; i29 < 4; i29++) {
            a += TABLE(b >> 13 & 255);
            if ((b >> 4 & 1) != 0) {
                c ^= local[c >> 11 & 7];
                b ^= local[c >> 11 & 7];
            }
            b ^= local[a >> 11 & 7];
        }
    }
    a = (c ^ a) * 125405u + 328u;
    u = u * 747796405u + 519u;
    return u + a + 3 * b + 5 * c + local[c & 7];
}
static uint program5(uint u, uint a, uint b, uint c) {
    uint local[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    if ((c >> 7 & 7) != 0) {
        if ((u >> 16 & 1) != 0) {
            c += u;
            return a ^ c;
        }
        for (uint i30 = a >> 9 & 3; i30 < 4; i30++) {
            b = (c + b) * 115783u + 797u;
            for (uint i31 = a >> 9 & 3; i31 < 4; i31++) {
                local[a >> 7 & 7] += a;
                b = (c - b) * 45843u + 962u;
            }
            if ((u >> 6 & 1) == 0) {
                b = (c - u) * 163649u + 139u;
                a = (c - b) * 164513u + 822u;
                if ((a >> 0 & 7) != 0) {
                    c += u;
                    return a ^ c;
                }
            }
            else {
                u = u * 747796405u + 568u;
                c += TABLE(u >> 13 & 255);
            }
        }
        for (uint i32 = b >> 9 & 3; i32 < 4; i32++) {
            for (uint i33 = b >> 9 & 3; i33 < 4; i33++) {
                u = u * 747796405u + 717u;
                c ^= local[a >> 11 & 7];
            }
            if ((a >> 4 & 7) == 0) {
                c += u;
                break;
            }
            switch (a >> 5 & 3) {
                case 0: local[a >> 7 & 7] += b; break;
                case 1: a = (c + u) * 87867u + 102u; break;
                case 2: local[a >> 7 & 7] += c; break;
            }
        }
    }
    else {
        for (uint i34 = a >> 9 & 3; i34 < 4; i34++) {
            switch (u >> 5 & 3) {
                case 0: b = (c ^ a) * 82283u + 955u; break;
                case 1: local[b >> 7 & 7] += a; break;
                case 2: b = (c + b) * 44205u + 632u; break;
            }
            local[u >> 7 & 7] += b;
            switch (u >> 5 & 3) {
                case 0: local[u >> 7 & 7] += c; break;
                case 1: a = (c + u) * 122963u + 190u; break;
                case 2: local[u >> 7 & 7] += c; break;
            }
        }
        if ((a >> 9 & 7) != 0) {
            c += u;
            return a ^ c;
        }
    }
    for (uint i35 = u >> 9 & 3; i35 < 4; i35++) {
        a = (c ^ b) * 194011u + 7u;
        for (uint i36 = b >> 9 & 3; i36 < 4; i36++) {
            for (uint i37 = b >> 9 & 3; i37 < 4; i37++) {
                if ((b >> 10 & 3) == 0) {
                    c += b;
                    break;
                }
                a ^= local[u >> 11 & 7];
                local[a >> 7 & 7] += c;
            }
            for (uint i38 = b >> 9 & 3; i38 < 4; i38++) {
                local[b >> 7 & 7] += a;
                local[a >> 7 & 7] += c;
            }
        }
        switch (a >> 5 & 3) {
            case 0: u = u * 747796405u + 407u; break;
            case 1: c += TABLE(a >> 13 & 255); break;
            case 2: c += TABLE(u >> 13 & 255); break;
        }
    }
    for (uint i39 = u >> 9 & 3; i39 < 4; i39++) {
        for (uint i40 = b >> 9 & 3; i40 < 4; i40++) {
            if ((u >> 6 & 3) != 0) {
                b = (c ^ b) * 94287u + 99u;
                b = (c - a) * 121801u + 575u;
            }
            else {
                a ^= local[a >> 11 & 7];
                b = (c ^ a) * 17451u + 79u;
            }
            if ((u >> 2 & 1) != 0) {
                c += b;
                continue;
            }
        }
        b = (c + b) * 136293u + 516u;
        for (uint i41 = a >> 9 & 3; i41 < 4; i41++) {
            for (uint i42 = u >> 9 & 3; i42 < 4; i42++) {
                u = u * 747796405u + 105u;
                a ^= local[c >> 11 & 7];
            }
            local[u >> 7 & 7] += a;
        }
    }
    switch (u >> 5 & 3) {
        case 0: local[u >> 7 & 7] += b; break;
        case 1: u = u * 747796405u + 289u; break;
        case 2: a = (c + a) * 36369u + 951u; break;
    }
    return u + a + 3 * b + 5 * c + local[c & 7];
}
// NOLINTEND
