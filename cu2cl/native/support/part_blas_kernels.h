// SPDX-License-Identifier: 0BSD
// The kernels for what CLBlast does not do. They are built for one type of arithmetic at a time.
#ifndef CU2CL_PART_BLAS_KERNELS_H
#define CU2CL_PART_BLAS_KERNELS_H

namespace cu2cl_detail::blas {

inline const char kernelSource[] = R"(
// Two guards against faults of PoCL, which core.cl explains.
#if defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__SPIR__)
void afterBarrier(void) __asm__("llvm.sideeffect");
#define barrier(flags) (barrier(flags), afterBarrier())
#define UNEVEN_LOOPS volatile int own = get_local_id(0), other; if (own) own = 0; else other = 0
#else
#define UNEVEN_LOOPS
#endif

// ---- Numbers. TYPE is the cudaDataType of T. ----

enum { R32F = 0, R64F = 1, R16F = 2, R8I = 3, C32F = 4, C64F = 5, R32I = 10, R16BF = 14 };
#define IS_COMPLEX (TYPE == 4 || TYPE == 5)
#define IS_DOUBLE (TYPE == 1 || TYPE == 5)
#define IS_INTEGER (TYPE == 10)

#if IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
typedef double2 Pair;
#elif IS_INTEGER
typedef int Real;
#else
typedef float Real;
typedef float2 Pair;
#endif

#if IS_COMPLEX
typedef Pair T;
T number(Real re, Real im) { return (T)(re, im); }
Real real(T x) { return x.x; }
Real imag(T x) { return x.y; }
T times(T a, T b) { return number(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
T over(T a, T b) {
    if (b.y == 0) return a / b.x;
    Real size = fmax(fabs(b.x), fabs(b.y));
    b /= size;
    return times(a / size, number(b.x, -b.y)) / (b.x * b.x + b.y * b.y);
}
#else
typedef Real T;
T number(Real re, Real im) { return re; }
Real real(T x) { return x; }
Real imag(T x) { return 0; }
T times(T a, T b) { return a * b; }
T over(T a, T b) { return a / b; }
#endif

T conjugate(T x) { return number(real(x), -imag(x)); }
bool isZero(T x) { return real(x) == 0 && imag(x) == 0; }

// A factor of 1 keeps every bit, and a real one keeps the two parts apart.
T scaled(T factor, T x) {
    if (imag(factor) != 0) return times(factor, x);
    return real(factor) == 1 ? x : real(factor) * x;
}

// ---- Memory. part_blas.h explains these structs. ----

enum { CONJUGATED = 1, MIRRORED = 2, HERMITIAN = 4, UNIT = 8 };
enum { PACKED_UPPER = 16, PACKED_LOWER = 32 };
enum { IN_MEMORY = 2, NEGATED = 4, EVEN_IF_ZERO = 8 };

typedef struct {
    long offset, rowStep, columnStep, stride, below, above, order;
    int type, flags;
} View;

typedef struct {
    union { Real parts[2]; long room[2]; } value;
    long offset;
    int type, flags;
} Scalar;

#define MATRIX(name) __global char *name##Data, View name
#define SCALAR(name) __global char *name##Data, Scalar name##Given
#define GET(name, i, j) get(name##Data, name, i, j, member)
#define PUT(name, i, j, x) put(name##Data, name, i, j, member, x)
#define VALUE(name) valueOf(name##Data, name##Given)

T load(__global char *data, int type, long at) {
    if (type == TYPE) return ((__global T *)data)[at];
#if IS_COMPLEX || IS_DOUBLE
    return number(((__global Real *)data)[at], 0);
#else
    if (type == R8I) return data[at];
    if (type == R32I) return ((__global int *)data)[at];
    if (type == R16F) return vload_half(at, (__global half *)data);
    if (type == R16BF) return as_float((uint)((__global ushort *)data)[at] << 16);
    return ((__global float *)data)[at];
#endif
}

void store(__global char *data, int type, long at, T x) {
    if (type == TYPE) {
        ((__global T *)data)[at] = x;
#if IS_COMPLEX || IS_DOUBLE
    } else {
        ((__global Real *)data)[at] = real(x);
#elif IS_INTEGER
    } else {
        ((__global float *)data)[at] = x;
#else
    } else if (type == R16F) {
        vstore_half_rte(x, at, (__global half *)data);
    } else {
        uint bits = as_uint(x), rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
        ((__global ushort *)data)[at] = isnan(x) ? 0x7fff : rounded;
#endif
    }
}

T valueOf(__global char *data, Scalar scalar) {
    T x = number(scalar.value.parts[0], scalar.value.parts[1]);
    if (scalar.flags & IN_MEMORY) x = load(data, scalar.type, scalar.offset);
    if (scalar.flags & CONJUGATED) x = conjugate(x);
    return scalar.flags & NEGATED ? -x : x;
}

bool isStored(View view, long i, long j) { return i - j <= view.below && j - i <= view.above; }

long place(View view, long i, long j, long member) {
    long start = view.offset + member * view.stride, low = min(i, j), high = max(i, j);
    if (view.flags & PACKED_UPPER) return start + low + high * (high + 1) / 2;
    if (view.flags & PACKED_LOWER) return start + high + low * (2 * view.order - low - 1) / 2;
    return start + i * view.rowStep + j * view.columnStep;
}

T get(__global char *data, View view, long i, long j, long member) {
    if (i == j && (view.flags & UNIT)) return number(1, 0);
    bool isOpposite = !isStored(view, i, j);
    if (isOpposite && !((view.flags & MIRRORED) && isStored(view, j, i))) return number(0, 0);
    T x = load(data, view.type, place(view, isOpposite ? j : i, isOpposite ? i : j, member));
    if (view.flags & HERMITIAN) x = i == j ? number(real(x), 0) : isOpposite ? conjugate(x) : x;
    return view.flags & CONJUGATED ? conjugate(x) : x;
}

void put(__global char *data, View view, long i, long j, long member, T x) {
    if (i == j && (view.flags & HERMITIAN)) x = number(real(x), 0);
    store(data, view.type, place(view, i, j, member), x);
}

// Takes the lowest digit, in base `count`, off an index. Division is slow, and seldom needed.
long takeDigit(long *index, long count) {
    long whole = *index;
    *index = whole < count ? 0 : (whole | count) >> 32 ? whole / count : (uint)whole / (uint)count;
    return whole - *index * count;
}

// ---- One work item for each element of the result ----

// C = alpha A + beta B. A matrix is not read if its factor is zero.
__kernel void combine(long m, long n, long batch, SCALAR(alpha), MATRIX(a), SCALAR(beta),
                      MATRIX(b), MATRIX(c)) {
    long member = get_global_id(0), i = takeDigit(&member, m), j = takeDigit(&member, n);
    if (member >= batch || !isStored(c, i, j)) return;
    T alpha = VALUE(alpha), beta = VALUE(beta), sum = number(0, 0);
    bool readsA = !isZero(alpha) || (alphaGiven.flags & EVEN_IF_ZERO);
    if (readsA) sum = scaled(alpha, GET(a, i, j));
    if (!isZero(beta)) {
        T term = scaled(beta, GET(b, i, j));
        sum = readsA ? sum + term : term;
    }
    PUT(c, i, j, sum);
}

#if !IS_INTEGER

long reachBelow(View view) { return view.flags & MIRRORED ? view.below + view.above : view.below; }
long reachAbove(View view) { return view.flags & MIRRORED ? view.below + view.above : view.above; }

// C = alpha A B + beta C, with only the terms that lie within both bands.
__kernel void multiply(long m, long n, long k, long batch, SCALAR(alpha), MATRIX(a), MATRIX(b),
                       SCALAR(beta), MATRIX(c)) {
    long member = get_global_id(0), i = takeDigit(&member, m), j = takeDigit(&member, n);
    if (member >= batch || !isStored(c, i, j)) return;
    T alpha = VALUE(alpha), beta = VALUE(beta), sum = number(0, 0);
    if (!isZero(alpha)) {
        long first = max(0L, max(i - reachBelow(a), j - reachAbove(b)));
        long last = min(k - 1, min(i + reachAbove(a), j + reachBelow(b)));
        for (long l = first; l <= last; ++l) sum += times(GET(a, i, l), GET(b, l, j));
        sum = scaled(alpha, sum);
    }
    if (!isZero(beta)) sum += scaled(beta, GET(c, i, j));
    PUT(c, i, j, sum);
}

// (x, y) = (p x + q y, r x + s y), or else (y, x).
__kernel void turn(long n, int swaps, MATRIX(x), MATRIX(y), SCALAR(p), SCALAR(q), SCALAR(r),
                   SCALAR(s)) {
    long i = get_global_id(0), member = 0;
    if (i >= n) return;
    T u = GET(x, i, 0), v = GET(y, i, 0);
    PUT(x, i, 0, swaps ? v : scaled(VALUE(p), u) + scaled(VALUE(q), v));
    PUT(y, i, 0, swaps ? u : scaled(VALUE(r), u) + scaled(VALUE(s), v));
}

// ---- Reductions ----

enum { DOT, DOTC, NRM2, ASUM, AMAX, AMIN };

// A sum of squares has three parts, of which the outer two are scaled to stay in range.
#if IS_DOUBLE
#define SMALL 0x1p-511
#define LARGE 0x1p486
#define UP 0x1p537
#define DOWN 0x1p-538
#else
#define SMALL 0x1p-63f
#define LARGE 0x1p52f
#define UP 0x1p75f
#define DOWN 0x1p-76f
#endif

typedef struct {
    long index;  // from 1, or 0 for none
    Real first, second, third;
} Partial;

Real size(T x) { return fabs(real(x)) + fabs(imag(x)); }

void addSquare(Partial *sum, Real x) {
    if (fabs(x) > LARGE) sum->third += (x * DOWN) * (x * DOWN);
    else if (fabs(x) < SMALL) sum->first += (x * UP) * (x * UP);
    else sum->second += x * x;
}

Real rootOf(Partial sum) {
    if (sum.third > 0) return sqrt(sum.third + sum.second * DOWN * DOWN) / DOWN;
    if (sum.first == 0) return sqrt(sum.second);
    return hypot(sqrt(sum.second), sqrt(sum.first) / UP);
}

Partial joined(int what, Partial a, Partial b) {
    if (what < AMAX) {
        a.first += b.first, a.second += b.second, a.third += b.third;
        return a;
    }
    if (!a.index || !b.index) return a.index ? a : b;
    if (a.first == b.first) return a.index < b.index ? a : b;
    return (a.first > b.first) == (what == AMAX) ? a : b;
}

// Each group leaves a partial result. One group then joins them, and writes the result.
__kernel void reduce(int what, int isLast, long n, MATRIX(x), MATRIX(y), __global Partial *partials,
                     MATRIX(result)) {
    __local Partial shared[GROUP];
    UNEVEN_LOOPS;
    const long member = 0;
    const int lane = get_local_id(0);
    Partial sum = {0, 0, 0, 0};
    for (long i = get_global_id(0); i < n; i += get_global_size(0)) {
        Partial one = {0, 0, 0, 0};
        if (isLast) {
            one = partials[i];
        } else {
            T u = GET(x, i, 0);
            if (what <= DOTC) {
                u = times(what == DOTC ? conjugate(u) : u, GET(y, i, 0));
                one.first = real(u), one.second = imag(u);
            } else if (what == NRM2) {
                addSquare(&one, real(u)), addSquare(&one, imag(u));
            } else {
                one.first = size(u), one.index = isnan(one.first) ? 0 : i + 1;
            }
        }
        sum = joined(what, sum, one);
    }
    shared[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < 8) {
        for (int i = lane + 8; i < GROUP; i += 8) sum = joined(what, sum, shared[i]);
        shared[lane] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane > 0) return;
    for (int i = 1; i < 8; ++i) sum = joined(what, sum, shared[i]);
    if (!isLast) {
        partials[get_group_id(0)] = sum;
    } else if (what < AMAX) {
        PUT(result, 0, 0, what == NRM2 ? number(rootOf(sum), 0) : number(sum.first, sum.second));
    } else if (result.type == R32I) {
        ((__global int *)resultData)[result.offset] = max(sum.index, 1L);
    } else {
        ((__global long *)resultData)[result.offset] = max(sum.index, 1L);
    }
}

// ---- Solving. What these write is of type T, and in full storage. ----

#define AT(name, i, j) \
    ((__global T *)name##Data)[name.offset + member * name.stride + (i) * name.rowStep + \
                               (j) * name.columnStep]
#define INTEGER(name, i) ((__global int *)name##Data)[name.offset + member * name.stride + (i)]

// B = A^-1 B for a triangular A, with one work item for each column.
__kernel void substitute(long m, long n, long batch, MATRIX(a), MATRIX(b)) {
    long member = get_global_id(0), j = takeDigit(&member, n);
    if (member >= batch) return;
    for (long step = 0; step < m; ++step) {
        long i = a.above ? m - 1 - step : step;
        long first = a.above ? i + 1 : max(0L, i - a.below);
        long end = a.above ? min(m, i + a.above + 1) : i;
        T rest = AT(b, i, j);
        for (long l = first; l < end; ++l) rest -= times(GET(a, i, l), AT(b, l, j));
        AT(b, i, j) = over(rest, GET(a, i, i));
    }
}

// Exchanges the rows of B as a factorisation did, or undoes that.
__kernel void exchange(long m, long n, long batch, int undoes, MATRIX(pivots), MATRIX(b)) {
    long member = get_global_id(0), j = takeDigit(&member, n);
    if (member >= batch) return;
    for (long step = 0; step < m; ++step) {
        long i = undoes ? m - 1 - step : step, other = INTEGER(pivots, i) - 1;
        T kept = AT(b, i, j);
        AT(b, i, j) = AT(b, other, j);
        AT(b, other, j) = kept;
    }
}

// Where the first zero on the diagonal is, from 1, or 0 if there is none.
__kernel void findZero(long n, long batch, MATRIX(a), MATRIX(infos)) {
    long member = get_global_id(0), i = 0;
    if (member >= batch) return;
    while (i < n && !isZero(AT(a, i, i))) ++i;
    INTEGER(infos, 0) = i < n ? i + 1 : 0;
}

// P A = L U, with one group for each matrix.
__kernel void factorLu(int n, int exchanges, MATRIX(a), MATRIX(pivots)) {
    UNEVEN_LOOPS;
    const long member = get_group_id(0);
    const int lane = get_local_id(0);
    for (int k = 0; k < n; ++k) {
        if (lane == 0) {
            int best = k;
            for (int i = k + 1; exchanges && i < n; ++i) {
                if (size(AT(a, i, k)) > size(AT(a, best, k))) best = i;
            }
            INTEGER(pivots, k) = best + 1;
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int j = lane, best = INTEGER(pivots, k) - 1; j < n; j += GROUP) {
            T kept = AT(a, k, j);
            AT(a, k, j) = AT(a, best, j);
            AT(a, best, j) = kept;
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int i = k + 1 + lane; i < n && !isZero(AT(a, k, k)); i += GROUP) {
            T factor = AT(a, i, k) = over(AT(a, i, k), AT(a, k, k));
            for (int j = k + 1; j < n; ++j) AT(a, i, j) -= times(factor, AT(a, k, j));
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Reflects a column in the k-th vector of a factorisation, whose first element is an implied 1.
void reflect(long m, long k, long member, T tau, MATRIX(a), MATRIX(c), long j) {
    T sum = AT(c, k, j);
    for (long i = k + 1; i < m; ++i) sum += times(conjugate(AT(a, i, k)), AT(c, i, j));
    sum = times(conjugate(tau), sum);
    AT(c, k, j) -= sum;
    for (long i = k + 1; i < m; ++i) AT(c, i, j) -= times(AT(a, i, k), sum);
}

// A = Q R in LAPACK's form, and C = Q' C, with one group for each matrix.
__kernel void factorQr(int m, int n, int sides, MATRIX(a), MATRIX(tau), MATRIX(c)) {
    UNEVEN_LOOPS;
    const long member = get_group_id(0);
    const int lane = get_local_id(0);
    for (int k = 0; k < min(m, n); ++k) {
        if (lane == 0) {
            T head = AT(a, k, k);
            bool isDone = imag(head) == 0;
            Partial squares = {0, 0, 0, 0};
            for (int i = k; i < m; ++i) {
                T x = AT(a, i, k);
                addSquare(&squares, real(x)), addSquare(&squares, imag(x));
                isDone = isDone && (i == k || isZero(x));
            }
            T beta = number(-copysign(rootOf(squares), real(head)), 0);
            AT(tau, k, 0) = isDone ? number(0, 0) : over(beta - head, beta);
            for (int i = k; i < m && !isDone; ++i) {
                AT(a, i, k) = i == k ? beta : over(AT(a, i, k), head - beta);
            }
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int j = k + 1 + lane; j < n + sides; j += GROUP) {
            if (j < n) reflect(m, k, member, AT(tau, k, 0), aData, a, aData, a, j);
            else reflect(m, k, member, AT(tau, k, 0), aData, a, cData, c, j - n);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

#endif
)";

}  // namespace cu2cl_detail::blas

#endif
