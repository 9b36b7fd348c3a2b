__kernel void step_(__global int *v, int factor, int addend) {
    v[get_global_id(0)] = v[get_global_id(0)] * factor + addend;
}

typedef struct { __global int *data; int count; } Span;
typedef struct { ulong words[2]; } Blob;

__kernel void stepSpan(Blob blob) {
    ((__global int *)blob.words[0])[get_global_id(0)] += (int)blob.words[1];
}

__kernel void stepIndirect(__global void *address) {
    __global Span *span = address;
    span->data[get_global_id(0)] += span->count;
}

__kernel void store_int(__global int *out, int value) { *out = value; }
__kernel void store_float(__global float *out, float value) { *out = value + 0.5f; }
__kernel void times_3(__global int *v) { *v *= 3; }
__kernel void increment(__global int *v) { ++*v; }
__kernel void address(__global ulong *out, __global int *pointer) { *out = (ulong)pointer; }

__kernel void geometry(__global int *out) {
    atomic_add(out, get_group_id(0) + 10 * get_group_id(1) + 100 * get_group_id(2));
    atomic_add(out + 1, get_local_id(0) + 10 * get_local_id(1) + 100 * get_local_id(2));
}

__kernel void reverse(__global int *v, int count, __local int *shared) {
    int i = get_local_id(0);
    if (i < count) shared[i] = v[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < count) v[i] = shared[count - 1 - i];
}

typedef struct {
    char sign;
    int table[600];
    __global long *out;
    short scale;
    __global int *coeff;
} Packed;

__kernel void packed(__global void *address, __local int *shared) {
    __global Packed *in = address;
    shared[0] = in->table[599];
    *in->out = (long)in->sign * shared[0] * in->scale + in->coeff[1];
}

__kernel void useVariables(__global int *out, __global int *coeff, __global ulong *second,
                           __global int *limit) {
    *out = coeff[0] + 10 * *(__global int *)*second + 100 * *limit;
    *limit += 1;
}

__kernel void wide(__global int *out) { *out = 1; }
__kernel void miscounted(int a, int b) {}

__kernel void roomy(__global int *v) {
    int own[8192];
    for (int i = 0; i < 8192; ++i) own[i] = i + v[i % 256] + (int)get_local_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    v[get_local_id(0)] = own[8191 - v[get_local_id(0)]];
}
