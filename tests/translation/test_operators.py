"""Shifts and conversions that C leaves undefined. The values are those of NVIDIA's hardware."""

import re

_HELPERS = """
    #define LOW_BITS(n) ((1u << (n)) - 1)
    enum Flag { One = 1 };
    struct Bits { unsigned word; __device__ unsigned &at(int &calls) { calls++; return word; } };
    template <int N> __device__ unsigned top(unsigned x) { return x >> (32 - N); }
    struct Fields { unsigned low : 5; };
    const int far = 1e20;
    struct Shape { int bits; };
    constexpr Shape shape = {2};
    template <int N> __device__ unsigned chosen(int n) {
        constexpr unsigned size = N < 32 ? 1u << N : 5;
        int table[size] = {};
        switch (n) { case 1 << shape.bits: return sizeof table; }
        return table[n];
    }
    template <int N> __device__ long long filled() { return ((1u << N) - 1ll) * (-8 >> N); }
    __device__ float raises(unsigned &n) { return n = 10, 1.5f; }
"""
_CASES = {
    "x << (32 - zero)": 0,
    "x >> (32 - zero)": 0,
    "x << (4 + zero)": 0x10,
    "-8 >> (40 + zero)": -1,
    "1ll << (32 + zero)": 1 << 32,
    "1ull << (64 + zero)": 0,
    "x << (zero - 1)": 0,
    "x << (zero - 1) % 32": 0,
    "LOW_BITS(32 + zero)": 0xFFFFFFFF,
    "flag << (33 + zero)": 0,
    "byte << (24 + zero) >> (32 + zero)": -1,
    "(unsigned short)x << (20 + zero)": 1 << 20,
    "top<0>(x)": 0,
    "x << zero | x >> (32 - zero)": 0x80000001,
    "(y = x, y >>= 32 + zero)": 0,
    "(words[calls++] <<= 32 + zero, 10 * calls + words[0] + words[1])": 17,
    "(bits.at(calls) >>= 32 + zero, 10 * calls + bits.word)": 20,
    "chosen<32>(4 + zero)": 20,
    "filled<32>()": 1,
    "(y = 1, y += raises(y))": 11,
    "(words[0] = 1, words[0] += raises(words[0]))": 11,
    "(calls = 0, words[1] = 3, words[calls] <<= ++calls, words[1])": 6,
    "(fields.low = 2, fields.low -= 7.5f * one)": 0,
    "(calls = INFINITY)": 2**31 - 1,
    "int(-1e10) + 0ll": -(2**31),
    "(unsigned)-1.5f + far": 2**31 - 1,
    "(short)1e6 + (unsigned char)300.0": 16960 + 44,
    "(long long)(-1e15 * 1e15)": -(2**63),
    "(unsigned)(-1.5f * one)": 0,
    "(unsigned char)(-5 * one)": 0,
    "(unsigned char)(300 * one)": 44,
    "int(1e20f * one)": 2**31 - 1,
    "(int)sqrtf(-one)": 0,
    "static_cast<long long>(1e30 * one)": 2**63 - 1,
    "(y = -3 * one)": 0,
    "(y = 2, y -= 7.5f)": 0,
    "(y = 9, y *= 0.5)": 4,
    "max(3, (int)(-2.5f * one)) + (short)(-2.5f * one)": 1,
}


def test_operands_out_of_range(kernel):
    body = """
        if (t) return;
        int zero = in[0] - 1, calls = 0;
        unsigned x = 0x80000000u + in[0], y, words[] = {7, 7};
        unsigned char byte = 255 * in[0];
        float one = in[0];
        Flag flag = Flag(in[0]);
        Bits bits = {7};
        Fields fields = {};
    """ + "".join(f"out[{at}] = {case};\n" for at, case in enumerate(_CASES))
    results = kernel.run(_HELPERS, body, threads=len(_CASES))
    assert dict(zip(_CASES, results, strict=True)) == _CASES


def test_operands_that_are_seen_to_be_in_range_keep_their_operators(kernel):
    body = """
        const int Bits = 3, Size = 1 << Bits;
        int lane = t % 32, table[Size + (int)1.5f] = {};
        unsigned x = in[0], n = in[1];
        for (int i = 0; i < 4; i++) x ^= x >> 8 * i;
        for (int i = 31; i >= 0; i--) x += 1u << i;
        out[t] = (1u << lane) + (x >> (n & 31)) + (1ull << (lane + 32)) + table[t];
        out[t] += (x << n) | (x >> (32 - n));
    """
    assert not re.search("cu2cl_sh[lr]|cu2cl_int", kernel.translate("", body).text("main.cl"))
