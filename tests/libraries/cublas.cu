// cuBLAS beside plain loops. What a routine must not read holds NaN, and what it must not write is
// compared too. An argument chooses the types: S and Z, and with -DALL_TYPES also D and C.
#pragma GCC optimize("O0")  // which builds several times faster
#include <cublas_v2.h>

#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <functional>
#include <tuple>
#include <vector>

using Number = std::complex<double>;
using Op = cublasOperation_t;

const Op N = CUBLAS_OP_N, T_ = CUBLAS_OP_T, H = CUBLAS_OP_C;
const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER, UPPER = CUBLAS_FILL_MODE_UPPER;
const cublasSideMode_t LEFT = CUBLAS_SIDE_LEFT, RIGHT = CUBLAS_SIDE_RIGHT;
const Number POISON(NAN, NAN);

cublasHandle_t h;
int checks, faults;

void require(bool holds, int line) {
    ++checks;
    if (!holds && ++faults < 20) printf("line %d is wrong\n", line);
}
#define REQUIRE(condition) require(condition, __LINE__)

void section(const char *type, const char *name) {
    printf("%s %s: %d checks, %d wrong\n", type, name, checks, faults);
    checks = faults = 0;
}

// ---- The types, and their routines ----

void convert(Number x, float &to) { to = x.real(); }
void convert(Number x, double &to) { to = x.real(); }
void convert(Number x, cuComplex &to) { to = {float(x.real()), float(x.imag())}; }
void convert(Number x, cuDoubleComplex &to) { to = {x.real(), x.imag()}; }
void convert(Number x, __half &to) { to = __float2half(x.real()); }
void convert(Number x, __nv_bfloat16 &to) { to = __float2bfloat16(x.real()); }
void convert(Number x, signed char &to) { to = x.real() == x.real() ? x.real() : 99; }
void convert(Number x, int &to) { to = x.real() == x.real() ? x.real() : 99; }
template <class T> Number widen(T x) { return double(x); }
Number widen(__half x) { return __half2float(x); }
Number widen(__nv_bfloat16 x) { return __bfloat162float(x); }
Number widen(cuComplex x) { return {x.x, x.y}; }
Number widen(cuDoubleComplex x) { return {x.x, x.y}; }

template <class T> constexpr int place = 0;
template <> constexpr int place<double> = 1;
template <> constexpr int place<cuComplex> = 2;
template <> constexpr int place<cuDoubleComplex> = 3;
template <class T> constexpr bool isComplex = place<T> >= 2;
template <class T> using Real = std::conditional_t<place<T> % 2 == 1, double, float>;

#define PICK(s, d, c, z) \
    std::get<place<T>>(std::make_tuple(cublas##s, cublas##d, cublas##c, cublas##z))
#define CALL(function, ...) REQUIRE(function(h, __VA_ARGS__) == CUBLAS_STATUS_SUCCESS)
#define BLAS(name, ...) CALL(PICK(S##name, D##name, C##name, Z##name), __VA_ARGS__)
#define EITHER(real, complex, ...) CALL(PICK(S##real, D##real, C##complex, Z##complex), __VA_ARGS__)

template <class T> Number draw() {
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return Number(int(state >> 24) % 7 - 3, isComplex<T> ? int(state >> 16 & 255) % 5 - 2 : 0);
}

// ---- Matrices on the host ----

struct Dense {
    int rows, columns;
    std::vector<Number> numbers;

    Dense(int rows, int columns, std::function<Number(int, int)> at)
        : rows(rows), columns(columns) {
        for (int i = 0; i < rows * columns; ++i) numbers.push_back(at(i % rows, i / rows));
    }
    Number operator()(int i, int j) const { return numbers[i + j * rows]; }
    Dense operator()(Op op) const {
        if (op == N) return *this;
        return {columns, rows,
                [&](int i, int j) { return op == H ? conj((*this)(j, i)) : (*this)(j, i); }};
    }
};

Dense operator*(const Dense &a, const Dense &b) {
    return {a.rows, b.columns, [&](int i, int j) {
                Number sum;
                for (int l = 0; l < a.columns; ++l) sum += a(i, l) * b(l, j);
                return sum;
            }};
}
Dense operator*(Number k, const Dense &a) {
    return {a.rows, a.columns, [&](int i, int j) { return k * a(i, j); }};
}
Dense operator+(const Dense &a, const Dense &b) {
    return {a.rows, a.columns, [&](int i, int j) { return a(i, j) + b(i, j); }};
}

template <class T> Dense any(int rows, int columns = 1, int below = 9999, int above = 9999) {
    return {rows, columns,
            [&](int i, int j) { return i - j > below || j - i > above ? 0 : draw<T>(); }};
}
Dense poison(int rows, int columns = 1) {
    return {rows, columns, [](int, int) { return POISON; }};
}

template <class T> Dense mirrored(int n, Op mirror, int band = 9999) {
    const Dense half = any<T>(n, n, band, band);
    return half + half(mirror);
}

// Its small elements beside the diagonal keep it well conditioned.
template <class T> Dense triangular(int n, bool isUpper, bool isUnit, int band = 9999) {
    const Dense rest = any<T>(n, n, isUpper ? 0 : band, isUpper ? band : 0);
    return {n, n, [&](int i, int j) {
                return i != j ? rest(i, j) / 32.0 : isUnit ? 1 : rest(i, j) + 5.0;
            }};
}

// ---- Where their elements lie on the device. A place of -1 is not stored. ----

using Layout = std::function<int(int, int)>;

Layout full(int ld) {
    return [=](int i, int j) { return i + j * ld; };
}
Layout strided(int n, int inc) {
    return [=](int i, int) { return (inc < 0 ? i - n + 1 : i) * inc; };
}
Layout banded(int below, int above, int ld) {
    return
        [=](int i, int j) { return i - j > below || j - i > above ? -1 : above + i - j + j * ld; };
}
Layout packed(int n, bool isUpper) {
    return
        [=](int i, int j) { return isUpper ? i + j * (j + 1) / 2 : i + j * (2 * n - j - 1) / 2; };
}
Layout triangle(Layout layout, bool isUpper, bool isUnit = false) {
    return [=](int i, int j) {
        return (isUpper ? i > j : i < j) || (isUnit && i == j) ? -1 : layout(i, j);
    };
}

template <class T> struct Device {
    Layout layout;
    int count = 1;
    T *memory;

    std::vector<T> image(const Dense &matrix) {
        std::vector<T> values;
        for (int i = 0; i < matrix.rows * matrix.columns; ++i) {
            count = std::max(count, layout(i % matrix.rows, i / matrix.rows) + 1);
        }
        values.resize(count + 80);
        for (T &value : values) convert(POISON, value);
        for (int i = 0; i < matrix.rows * matrix.columns; ++i) {
            const int at = layout(i % matrix.rows, i / matrix.rows);
            if (at >= 0) convert(matrix.numbers[i], values[at + 4]);
        }
        return values;
    }
    Device(const Dense &matrix, Layout layout) : layout(layout) {
        const std::vector<T> values = image(matrix);
        cudaMalloc(&memory, values.size() * sizeof(T));
        cublasSetVector(values.size(), sizeof(T), values.data(), 1, memory, 1);
    }
    Device(const Device &) = delete;
    ~Device() { cudaFree(memory); }
    operator T *() const { return memory + 4; }

    bool holds(const Dense &matrix) {
        std::vector<T> wanted = image(matrix), found = wanted;
        cublasGetVector(found.size(), sizeof(T), memory, 1, found.data(), 1);
        for (size_t i = 0; i < found.size(); ++i) {
            const Number a = widen(wanted[i]), b = widen(found[i]);
            if (a != a ? b == b : !(abs(a - b) <= (place<T> % 2 ? 1e-10 : 1e-4) * (4 + abs(a))))
                return false;
        }
        return true;
    }
};

// A scalar, which is where the pointer mode wants it.
template <class T> struct Scalar {
    Number value;
    T host;
    Device<T> device;

    Scalar(Number given) : device({1, 1, [&](int, int) { return given; }}, full(1)) {
        convert(given, host);
        value = widen(host);
    }
    bool isOnDevice() const {
        cublasPointerMode_t mode;
        cublasGetPointerMode(h, &mode);
        return mode == CUBLAS_POINTER_MODE_DEVICE;
    }
    operator T *() { return isOnDevice() ? device : &host; }
    bool holds(Number wanted) {
        if (isOnDevice()) return device.holds({1, 1, [&](int, int) { return wanted; }});
        return abs(widen(host) - wanted) <= 1e-5 * abs(wanted);
    }
};

// The addresses of a batch, on the device.
template <class T> struct List {
    T **addresses;
    List(std::vector<T *> members) {
        cudaMalloc(&addresses, members.size() * sizeof(T *));
        cudaMemcpy(addresses, members.data(), members.size() * sizeof(T *), cudaMemcpyHostToDevice);
    }
    ~List() { cudaFree(addresses); }
    operator T **() const { return addresses; }
};

// ---- The routines ----

template <class T> void vectors(int n, int incx, int incy) {
    const Dense x = any<T>(n), y = any<T>(n);
    Device<T> dx(x, strided(n, incx)), dy(y, strided(n, incy));
    Scalar<T> alpha(Number(2, -1)), zero(0), result(POISON);
    Scalar<Real<T>> cosine(0.5), real(POISON);
    Scalar<int> index(-1);

    EITHER(dot, dotc, n, dx, incx, dy, incy, result);
    REQUIRE(result.holds((x(H) * y)(0, 0)));
    EITHER(dot, dotu, n, dx, incx, dy, incy, result);
    REQUIRE(result.holds((x(T_) * y)(0, 0)));
    if (incx > 0) {
        auto size = [&](int i) { return std::abs(x(i, 0).real()) + std::abs(x(i, 0).imag()); };
        int largest = 0, smallest = 0;
        double sum = 0;
        for (int i = 0; i < n; sum += size(i++)) {
            if (size(i) > size(largest)) largest = i;
            if (size(i) < size(smallest)) smallest = i;
        }
        CALL(PICK(Snrm2, Dnrm2, Scnrm2, Dznrm2), n, dx, incx, real);
        REQUIRE(real.holds(sqrt((x(H) * x)(0, 0))));
        CALL(PICK(Sasum, Dasum, Scasum, Dzasum), n, dx, incx, real);
        REQUIRE(real.holds(sum));
        CALL(PICK(Isamax, Idamax, Icamax, Izamax), n, dx, incx, index);
        REQUIRE(index.holds(largest + 1));
        CALL(PICK(Isamin, Idamin, Icamin, Izamin), n, dx, incx, index);
        REQUIRE(index.holds(smallest + 1));
        CALL(PICK(Isamax, Idamax, Icamax, Izamax), 0, dx, incx, index);
        REQUIRE(index.holds(0));
    }
    BLAS(swap, n, dx, incx, dy, incy);
    REQUIRE(dx.holds(y) && dy.holds(x));
    BLAS(rot, n, dy, incy, dx, incx, cosine, alpha);
    const Dense u = 0.5 * x + alpha.value * y, v = 0.5 * y + -conj(alpha.value) * x;
    REQUIRE(dy.holds(u) && dx.holds(v));
    BLAS(axpy, n, alpha, dx, incx, dy, incy);
    BLAS(axpy, n, zero, dx, incx, dy, incy);
    REQUIRE(dy.holds(u + alpha.value * v));
    BLAS(copy, n, dx, incx, dy, incy);
    BLAS(scal, n, alpha, dy, std::abs(incy));
    CALL(PICK(Sscal, Dscal, Csscal, Zdscal), n, cosine, dy, std::abs(incy));
    REQUIRE(dy.holds(0.5 * alpha.value * v));
}

template <class T> void generalVectors(Op op, int inc) {
    const int m = 7, n = 5, in = op == N ? n : m, out = op == N ? m : n;
    const Dense a = any<T>(m, n, 2, 1), x = any<T>(in);
    Scalar<T> alpha(Number(2, -1)), beta(Number(-0.5, 1)), zero(0);
    Device<T> da(a, full(9)), dx(x, strided(in, inc)), dy(poison(out), strided(out, 2));
    const Dense y = alpha.value * (a(op) * x);
    BLAS(gemv, op, m, n, alpha, da, 9, dx, inc, zero, dy, 2);
    REQUIRE(dy.holds(y));
    BLAS(gbmv, op, m, n, 2, 1, alpha, Device<T>(a, banded(2, 1, 5)), 5, dx, inc, beta, dy, 2);
    REQUIRE(dy.holds(y + beta.value * y));
    if (op == N) return;
    const Dense v = y + beta.value * y;
    if (op == T_) EITHER(ger, geru, m, n, alpha, dx, inc, dy, 2, da, 9);
    if (op == H) EITHER(ger, gerc, m, n, alpha, dx, inc, dy, 2, da, 9);
    REQUIRE(da.holds(a + alpha.value * (x * v(op))));
}

template <class T> void mirroredVectors(cublasFillMode_t uplo, int inc) {
    const int n = 6, k = 2, isUpper = uplo == UPPER;
    const Dense a = mirrored<T>(n, H, k), x = any<T>(n);
    Scalar<T> alpha(Number(2, -1)), one(1), zero(0);
    Scalar<Real<T>> real(3);
    Device<T> da(a, triangle(full(8), isUpper)), dp(a, triangle(packed(n, isUpper), isUpper));
    Device<T> db(a, banded(isUpper ? 0 : k, isUpper ? k : 0, 4));
    Device<T> dx(x, strided(n, inc)), dy(poison(n), strided(n, -2));
    EITHER(symv, hemv, uplo, n, alpha, da, 8, dx, inc, zero, dy, -2);
    EITHER(spmv, hpmv, uplo, n, alpha, dp, dx, inc, one, dy, -2);
    EITHER(sbmv, hbmv, uplo, n, k, alpha, db, 4, dx, inc, one, dy, -2);
    const Dense y = 3.0 * alpha.value * (a * x);
    REQUIRE(dy.holds(y));
    EITHER(syr, her, uplo, n, real, dx, inc, da, 8);
    EITHER(spr, hpr, uplo, n, real, dx, inc, dp);
    EITHER(syr2, her2, uplo, n, alpha, dx, inc, dy, -2, da, 8);
    EITHER(spr2, hpr2, uplo, n, alpha, dx, inc, dy, -2, dp);
    const Dense term = alpha.value * (x * y(H)), sum = a + 3.0 * (x * x(H)) + term + term(H);
    REQUIRE(da.holds(sum) && dp.holds(sum));
    Device<T> unpacked(poison(n, n), triangle(full(7), isUpper));
    BLAS(tpttr, uplo, n, dp, unpacked, 7);
    REQUIRE(unpacked.holds(sum));
}

template <class T> void triangularVectors(cublasFillMode_t uplo, Op op, bool isUnit, int n) {
    const int k = 3, isUpper = uplo == UPPER, inc = isUnit ? -2 : 1;
    const cublasDiagType_t diag = isUnit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    const Dense a = triangular<T>(n, isUpper, isUnit), b = triangular<T>(n, isUpper, isUnit, k);
    const Dense x = any<T>(n);
    Device<T> da(a, triangle(full(n + 1), isUpper, isUnit)), dx(x, strided(n, inc));
    Device<T> dp(a, triangle(packed(n, isUpper), isUpper, isUnit));
    Device<T> db(b, triangle(banded(isUpper ? 0 : k, isUpper ? k : 0, 5), isUpper, isUnit));
    BLAS(trmv, uplo, op, diag, n, da, n + 1, dx, inc);
    REQUIRE(dx.holds(a(op) * x));
    BLAS(tpsv, uplo, op, diag, n, dp, dx, inc);
    BLAS(tpmv, uplo, op, diag, n, dp, dx, inc);
    BLAS(trsv, uplo, op, diag, n, da, n + 1, dx, inc);
    BLAS(tbmv, uplo, op, diag, n, k, db, 5, dx, inc);
    REQUIRE(dx.holds(b(op) * x));
    BLAS(tbsv, uplo, op, diag, n, k, db, 5, dx, inc);
    REQUIRE(dx.holds(x));
}

template <class T> void products(Op opA, Op opB, int m, int n, int k) {
    const int ld = std::max({m, n, k}) + 1;
    const Dense a = any<T>(m, k), b = any<T>(k, n), e = any<T>(m, n), x = any<T>(n);
    Scalar<T> alpha(Number(2, -1)), beta(Number(-0.5, 1)), zero(0);
    Device<T> da(a(opA), full(ld)), db(b(opB), full(ld)), dc(poison(m, n), full(ld));
    Device<T> unread(zero.isOnDevice() ? any<T>(ld, ld) : poison(ld, ld), full(ld));
    const Dense c = alpha.value * (a * b);
    BLAS(gemm, opA, opB, m, n, k, alpha, da, ld, db, ld, zero, dc, ld);
    REQUIRE(dc.holds(c));
    BLAS(gemm, opA, opB, m, n, k, zero, unread, ld, unread, ld, beta, dc, ld);
    BLAS(gemm_64, opA, opB, m, n, k, alpha, da, ld, db, ld, beta, dc, ld);
    REQUIRE(dc.holds(c + beta.value * beta.value * c));
    BLAS(geam, opA, opB, m, n, alpha, Device<T>(e(opA), full(ld)), ld, zero, unread, ld, dc, ld);
    BLAS(geam, N, opB, m, n, beta, dc, ld, alpha, Device<T>(c(opB), full(ld)), ld, dc, ld);
    const Dense sum = alpha.value * (beta.value * e + c);
    REQUIRE(dc.holds(sum));
    BLAS(dgmm, RIGHT, m, n, dc, ld, Device<T>(x, strided(n, 2)), 2, dc, ld);
    REQUIRE(dc.holds({m, n, [&](int i, int j) { return sum(i, j) * x(j, 0); }}));
}

template <class T> void mirroredProducts(cublasFillMode_t uplo, bool isTurned) {
    const int m = 5, n = 4, order = isTurned ? n : m, isUpper = uplo == UPPER;
    const Dense s = mirrored<T>(order, T_), e = mirrored<T>(order, H);
    const Dense a = any<T>(m, n), b = any<T>(m, n);
    Scalar<T> alpha(Number(2, -1)), one(1), zero(0);
    Scalar<Real<T>> real(3);
    Device<T> ds(s, triangle(full(6), isUpper)), de(e, triangle(full(6), isUpper));
    Device<T> da(a, full(7)), db(b, full(7)), dc(poison(m, n), full(6));
    const cublasSideMode_t side = isTurned ? RIGHT : LEFT;
    BLAS(symm, side, uplo, m, n, alpha, ds, 6, db, 7, zero, dc, 6);
    EITHER(symm, hemm, side, uplo, m, n, alpha, de, 6, db, 7, one, dc, 6);
    REQUIRE(dc.holds(alpha.value * (isTurned ? b * (s + e) : (s + e) * b)));

    const int k = m + n - order;
    const Op t = isTurned ? T_ : N, c = isTurned ? (isComplex<T> ? H : T_) : N;
    BLAS(syrk, uplo, t, order, k, alpha, da, 7, zero, ds, 6);
    BLAS(syr2k, uplo, t, order, k, alpha, da, 7, db, 7, one, ds, 6);
    REQUIRE(ds.holds(alpha.value * (a(t) * (a + b)(t)(T_) + b(t) * a(t)(T_))));
    EITHER(syrk, herk, uplo, c, order, k, real, da, 7, real, de, 6);
    EITHER(syr2k, her2k, uplo, c, order, k, alpha, da, 7, db, 7, real, de, 6);
    const Dense term = alpha.value * (a(c) * b(c)(H));
    REQUIRE(de.holds(9.0 * (a(c) * a(c)(H) + e) + term + term(H)));
}

template <class T>
void triangularProducts(cublasSideMode_t side, cublasFillMode_t uplo, Op op, int m, int n) {
    const int order = side == LEFT ? m : n, isUpper = uplo == UPPER, isUnit = isUpper == (op == N);
    const cublasDiagType_t diag = isUnit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    const Dense a = triangular<T>(order, isUpper, isUnit), b = any<T>(m, n);
    Scalar<T> alpha(Number(2, -1)), one(1);
    Device<T> da(a, triangle(full(order + 1), isUpper, isUnit));
    Device<T> db(b, full(m + 2)), dc(poison(m, n), full(m));
    const Dense product = side == LEFT ? a(op) * b : b * a(op);
    BLAS(trmm, side, uplo, op, diag, m, n, alpha, da, order + 1, db, m + 2, dc, m);
    BLAS(trmm, side, uplo, op, diag, m, n, one, da, order + 1, db, m + 2, db, m + 2);
    REQUIRE(dc.holds(alpha.value * product) && db.holds(product));
    BLAS(trsm, side, uplo, op, diag, m, n, alpha, da, order + 1, db, m + 2);
    REQUIRE(db.holds(alpha.value * b));
}

template <class T> void batches() {
    const int m = 5, n = 3, k = 4;
    const Dense a = any<T>(m, k), b = any<T>(k, 3 * n), c = any<T>(m, 3 * n), other = any<T>(m, k);
    auto member = [&](const Dense &all, int at) {
        return Dense(all.rows, n, [&](int i, int j) { return all(i, at * n + j); });
    };
    Scalar<T> alpha(Number(2, -1)), one(1), zero(0);
    Device<T> da(a, full(m)), db(b, full(k)), dc(c, full(6)), dother(other, full(m));
    BLAS(gemmStridedBatched, N, N, m, n, k, alpha, da, m, 0, db, k, k * n, one, dc, 6, 6 * n, 3);
    REQUIRE(dc.holds(c + alpha.value * (a * b)));
    BLAS(gemvStridedBatched, N, m, k, one, da, m, 0, db, 1, k, zero, dc, 1, 6, 3 * n);
    REQUIRE(dc.holds(a * b));

    // The members lie backwards in one allocation, and in allocations of their own.
    Device<T> first(poison(m, n), full(m)), second(poison(m, n), full(m)),
        third(poison(m, n), full(m));
    const List<T> results({first, second, third});
    BLAS(gemmBatched, N, N, m, n, k, one, List<T>({da, dother, da}), m,
         List<T>({db + 2 * k * n, db + k * n, db}), k, zero, results, m, 3);
    REQUIRE(first.holds(a * member(b, 2)) && second.holds(other * member(b, 1)) &&
            third.holds(a * member(b, 0)));

    const Dense t = triangular<T>(m, true, false), x = any<T>(m, n);
    Device<T> dt(t, triangle(full(m), true)), dx(t * x, full(m)), dy(t * (t * x), full(m));
    BLAS(trsmBatched, LEFT, UPPER, N, CUBLAS_DIAG_NON_UNIT, m, n, one, List<T>({dt, dt}), m,
         List<T>({dx, dy}), m, 2);
    REQUIRE(dx.holds(x) && dy.holds(t * x));
}

template <class T> void factorisations(int n) {
    // Its rows are those of a product of triangles, backwards.
    const Dense lower = triangular<T>(n, false, true), upper = triangular<T>(n, true, false),
                lu = lower * upper;
    const Dense a(n, n, [&](int i, int j) { return lu(n - 1 - i, j); }), x = any<T>(n, 2);
    const Dense factors(n, n, [&](int i, int j) { return i > j ? lower(i, j) : upper(i, j); });
    Device<T> da(a, full(n + 1)),
        singular({n, n, [&](int i, int j) { return j == 2 ? 0 : a(i, j); }}, full(n + 1));
    Device<int> pivots(poison(2 * n), full(1)), infos(poison(2), full(1));
    const List<T> both({da, singular});
    BLAS(getrfBatched, n, both, n + 1, pivots, infos, 2);
    REQUIRE(da.holds(factors) && infos.holds({2, 1, [](int i, int) { return 3 * i; }}));
    int info = 1;
    for (Op op : {N, T_, H}) {
        Device<T> sides(a(op) * x, full(n));
        BLAS(getrsBatched, op, n, 2, both, n + 1, pivots, List<T>({sides}), n, &info, 1);
        REQUIRE(sides.holds(x) && info == 0);
    }
    Device<T> inverse(poison(n, n), full(n)), product(poison(n, n), full(n));
    BLAS(getriBatched, n, both, n + 1, pivots, List<T>({inverse}), n, infos, 1);
    BLAS(matinvBatched, n, List<T>({inverse}), n, List<T>({product}), n, infos, 1);
    REQUIRE(product.holds(a));
    BLAS(getrfBatched, n, List<T>({inverse}), n, pivots, infos, 1);
    Device<T> sides(x, full(n));
    BLAS(getrsBatched, N, n, 2, List<T>({inverse}), n, pivots, List<T>({sides}), n, &info, 1);
    REQUIRE(sides.holds(a * x));

    const Dense extra = any<T>(2, n),
                tall(n + 2, n, [&](int i, int j) { return i < n ? a(i, j) : extra(i - n, j); });
    const Dense solution(n + 2, 2, [&](int i, int j) { return i < n ? x(i, j) : 0; });
    Device<T> dtall(tall, full(n + 3)), given(tall * x, full(n + 2));
    BLAS(gelsBatched, N, n + 2, n, 2, List<T>({dtall}), n + 3, List<T>({given}), n + 2, &info,
         infos, 1);
    REQUIRE(given.holds(solution) && info == 0);
}

// CLBlast's kernels take long to build on a CPU, so a brief run has only calls that need none.
template <class T> void everything(const char *type, bool isBrief) {
    for (cublasPointerMode_t mode : {CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE}) {
        cublasSetPointerMode(h, mode);
        vectors<T>(5, -2, 3), vectors<T>(3000, 1, -1);
        if (!isBrief) vectors<T>(1024, 1, 1), vectors<T>(77, 3, 2);
        section(type, "level 1");
        for (Op op : {N, T_, H}) generalVectors<T>(op, -1), generalVectors<T>(op, isBrief ? -2 : 2);
        for (cublasFillMode_t uplo : {LOWER, UPPER}) {
            mirroredVectors<T>(uplo, uplo == LOWER ? 1 : -3);
            for (Op op : {N, T_, H})
                triangularVectors<T>(uplo, op, false, 70), triangularVectors<T>(uplo, op, true, 6);
        }
        section(type, "level 2");
        if (isBrief) continue;
        for (Op opA : {N, T_, H}) {
            for (Op opB : {N, T_, H}) products<T>(opA, opB, 5, 4, 7);
        }
        products<T>(N, N, 1, 3, 0), products<T>(N, N, 1, 35, 2);
        for (cublasFillMode_t uplo : {LOWER, UPPER}) {
            mirroredProducts<T>(uplo, false), mirroredProducts<T>(uplo, true);
            for (Op op : {N, T_, H}) {
                for (cublasSideMode_t side : {LEFT, RIGHT}) {
                    triangularProducts<T>(side, uplo, op, 5, 3);
                    triangularProducts<T>(side, uplo, op, 70, 66);
                }
            }
        }
        section(type, "level 3");
    }
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
    if (!isBrief) batches<T>();
    factorisations<T>(5), factorisations<T>(31);
    section(type, "batches");
}

template <class In, class Out, class Factor>
void mixed(cudaDataType in, cudaDataType out, cublasComputeType_t arithmetic, int k, double scale) {
    const int m = 8, n = 4;
    const Dense a = scale * any<In>(m, k), b = scale * any<In>(k, n), c = any<Out>(m, n);
    Device<In> da(a(T_), full(k)), db(b, full(k));
    Device<Out> dc(c, full(m));
    Scalar<Factor> alpha(2), beta(-1);
    CALL(cublasGemmEx, T_, N, m, n, k, alpha, da, in, k, db, in, k, beta, dc, out, m, arithmetic,
         CUBLAS_GEMM_DEFAULT);
    REQUIRE(dc.holds(2.0 * (a * b) + -1.0 * c));
}

template <class T> void narrowVectors(cudaDataType type) {
    const Dense x = any<T>(9), y = any<T>(9);
    Device<T> dx(x, full(9)), dy(y, full(9));
    Scalar<T> result(0);
    Scalar<float> alpha(2);
    CALL(cublasDotEx, 9, dx, type, 1, dy, type, 1, result, type, CUDA_R_32F);
    CALL(cublasAxpyEx, 9, alpha, CUDA_R_32F, dx, type, 1, dy, type, 1, CUDA_R_32F);
    CALL(cublasScalEx, 9, alpha, CUDA_R_32F, dy, type, 1, CUDA_R_32F);
    REQUIRE(result.holds((x(T_) * y)(0, 0)) && dy.holds(4.0 * x + 2.0 * y));
}

void narrowTypes() {
    for (cublasPointerMode_t mode : {CUBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_HOST}) {
        cublasSetPointerMode(h, mode);
        mixed<__half, __half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F, 8, 1);
        mixed<__half, float, float>(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 8, 1);
        mixed<__nv_bfloat16, __nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F, 8,
                                                   1);
        narrowVectors<__half>(CUDA_R_16F), narrowVectors<__nv_bfloat16>(CUDA_R_16BF);
    }

    // The sum is odd, and beyond the integers that a float holds.
    const int k = 2052, one = 1, zero = 0;
    const Dense a(k, 4, [](int i, int) { return i ? 127 : 126; });
    const Dense b(k, 4, [](int, int) { return 127; });
    Device<signed char> da(a, full(k)), db(b, full(k));
    Device<int> dc(poison(4, 4), full(4));
    CALL(cublasGemmEx, T_, N, 4, 4, k, &one, da, CUDA_R_8I, k, db, CUDA_R_8I, k, &zero, dc,
         CUDA_R_32I, 4, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
    int sum = 0;
    cublasGetVector(1, sizeof sum, dc + 15, 1, &sum, 1);
    REQUIRE(sum == 127 * 127 * k - 127);
    section("mixed", "types");
}

int main(int argc, char **argv) {
    cublasCreate(&h);
    const char *types = argc > 1 ? argv[1] : "Sz";  // a small letter is a brief run
    if (strpbrk(types, "Ss")) everything<float>("S", strchr(types, 's')), narrowTypes();
#ifdef ALL_TYPES
    if (strpbrk(types, "Dd")) everything<double>("D", strchr(types, 'd'));
    if (strpbrk(types, "Cc")) everything<cuComplex>("C", strchr(types, 'c'));
#endif
    if (strpbrk(types, "Zz")) everything<cuDoubleComplex>("Z", strchr(types, 'z'));
    cublasDestroy(h);
}
