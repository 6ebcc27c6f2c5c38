// dxc: -T cs_6_2 -E main -enable-16bit-types
// Stores 16-bit integers whose top bit is set.
RWBuffer<uint16_t> without_sign : register(u0);
RWBuffer<int16_t> with_sign : register(u1);

[numthreads(1, 1, 1)]
void main()
{
    without_sign[0] = 0x8001;
    with_sign[0] = -2;
}
