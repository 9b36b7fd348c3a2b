// SPDX-License-Identifier: 0BSD
// What the files of cuBLAS share. Nothing here is public.
//
// A routine checks its arguments, describes its operands, and gives a stream a `Job`. CLBlast does
// the job's products. Small kernels of our own bring operands into the form that it takes, and do
// what it lacks.
#ifndef CU2CL_PART_BLAS_H
#define CU2CL_PART_BLAS_H

#if !__has_include(<clblast_c.h>)
#error "cuBLAS becomes CLBlast. Install it (libclblast-dev on Debian), or set CLBLAST_CFLAGS."
#endif

#include <algorithm>
#include <utility>

#include "cu2cl_blas.h"
#include "part_loans.h"

namespace cu2cl_detail::blas {

using Type = cudaDataType;
using Size = int64_t;

size_t bytesOf(Type type);
Type arithmeticFor(Type type);  // the narrow floats are computed with as floats
inline bool isComplex(Type type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

// ---- What kernels see ----

constexpr Size noLimit = Size(1) << 60;

// How to find an element in a buffer. All is counted in elements.
struct View {
    enum : cl_int {
        Conjugated = 1,
        Mirrored = 2,  // what is not stored is found across the diagonal, and is otherwise zero
        Hermitian = 4,
        Unit = 8,
        PackedUpper = 16,
        PackedLower = 32
    };
    cl_long offset = 0, rowStep = 1, columnStep = 0, stride = 0;
    cl_long below = noLimit, above = noLimit;  // the stored diagonals, beside the main one
    cl_long order = 0;                         // of a packed matrix
    cl_int type = CUDA_R_32F, flags = 0;
};

// A batch of matrices on the device. A vector is a matrix of one column.
struct Matrix {
    Matrix transposed() const;
    Matrix operator()(cublasOperation_t op) const;
    Matrix triangle(cublasFillMode_t uplo, cublasDiagType_t diag) const;

    // Of a matrix in full storage. Off the diagonal, all of the block must be stored.
    Matrix block(Size row, Size column, Size rowCount, Size columnCount) const;
    Matrix members(Size first, Size count) const;
    bool isEmpty() const { return rows <= 0 || columns <= 0 || batch <= 0; }

    cl_mem buffer = nullptr;
    View view;
    Size rows = 0, columns = 0, batch = 1;
};

// A factor, which in the device's pointer mode only kernels can know.
struct Scalar {
    enum : cl_int { Conjugated = 1, InMemory = 2, Negated = 4, EvenIfZero = 8 };

    Scalar(double real = 0) : real(real) {}
    Scalar with(cl_int flag) const;
    bool isOnHost() const { return !address; }
    bool is(double value) const { return isOnHost() && real == value && imaginary == 0; }

    double real, imaginary = 0;
    const void *address = nullptr;
    Type type = CUDA_R_32F;
    cl_int flags = 0;
};

// ---- A call ----

// A matrix in the program's memory, as yet with no buffer.
struct Operand {
    const void *address;
    Matrix shape;
    Size span;  // from a member's address to its end
    bool isList;
};

struct Rejection {
    cublasStatus_t status;
};

inline void expect(bool condition, cublasStatus_t status = CUBLAS_STATUS_INVALID_VALUE) {
    if (!condition) throw Rejection{status};
}

void expectValid(cublasOperation_t op);
void expectValid(const cu2clBlasForm &form);

// These check the sizes. With an `op`, they are the sizes that the matrix has once it is applied.
Operand vectorOf(const cu2clBlasArray &array, Size n, Size batch = 1);
Operand matrixOf(const cu2clBlasArray &array, cublasOperation_t op, Size rows, Size columns,
                 Size batch = 1);
Operand matrixOf(const cu2clBlasArray &array, const cu2clBlasForm &form, Size rows, Size columns,
                 Size batch = 1);
Scalar scalarOf(cublasHandle_t handle, const cu2clBlasArray &array);

// Runs a routine's body, and turns what it throws into a status.
cublasStatus_t runRoutine(cublasHandle_t handle, void (*body)(void *), void *context);
template <class Body> cublasStatus_t routine(cublasHandle_t handle, Body body) {
    return runRoutine(handle, [](void *context) { (*static_cast<Body *>(context))(); }, &body);
}

// A routine's work on the device, in one type of arithmetic.
class Job {
public:
    using Lists = std::map<const void *, std::vector<const char *>>;
    Job(Loans &loans, Type type, const Lists &lists) : loans(loans), type(type), lists_(lists) {}

    Matrix read(const Operand &operand) { return borrow(operand, Access::Read); }
    Matrix write(const Operand &operand) { return borrow(operand, Access::Write); }
    Matrix temporary(Size rows, Size columns, Size batch, Type elements);
    Matrix copyOf(const Matrix &matrix);  // in full, and of the job's type
    void finish();

    // C = alpha A + beta B
    void combine(Scalar alpha, const Matrix &a, Scalar beta, const Matrix &b, const Matrix &c);
    void assign(const Matrix &to, const Matrix &from) { combine(1, from, 0, from, to); }
    void scale(Scalar alpha, const Matrix &a);

    // Launches a kernel with so many work items. A Matrix or a Scalar is two of its parameters.
    template <class... Values> void launch(const char *name, Size items, const Values &...values) {
        if (items <= 0) return;
        (pass(values), ...);
        run(name, items);
    }
    Size group() const { return std::min<Size>(128, loans.stream.device.maxThreads); }

    Loans &loans;
    const Type type;

private:
    Matrix borrow(const Operand &operand, Access access);
    Matrix borrowStrided(const void *address, Matrix shape, Size span, Access access);
    void run(const char *name, Size items);
    void passBytes(const void *value, size_t bytes);
    void pass(cl_int value) { passBytes(&value, sizeof value); }
    void pass(Size value) { passBytes(&value, sizeof value); }
    void pass(cl_mem buffer);
    void pass(const Matrix &matrix);
    void pass(const Scalar &scalar);

    const Lists &lists_;
    std::vector<std::pair<Matrix, Matrix>> scattered_;  // where a copy goes back to, and the copy
    std::vector<std::string> arguments_;                // their bytes
    cl_mem placeholder_ = nullptr;
};

// Gives the handle's stream the work, which keeps all that it needs by value. Those of the
// `operands` that are lists are read first.
void enqueue(cublasHandle_t handle, Type type, std::vector<Operand> operands,
             std::function<void(Job &)> work);

// ---- part_blas_products.cpp ----

// C = alpha A B + beta C. The first suits any matrices, and the second is for little work on each
// element: bands, vectors and updates of low rank.
void multiply(Job &job, Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c);
void multiplySimply(Job &job, Scalar alpha, const Matrix &a, const Matrix &b, Scalar beta,
                    const Matrix &c);

// B = A^-1 B, for a triangular A.
void solve(Job &job, const Matrix &a, const Matrix &b);

// Each has CLBlast do it, or returns false if the operands are not of a form that CLBlast takes.
bool tryAxpy(Job &job, Scalar alpha, const Matrix &x, const Matrix &y);
bool tryDot(Job &job, bool conjugates, const Matrix &x, const Matrix &y, const Matrix &result);
bool tryGemv(Job &job, Scalar alpha, const Matrix &a, const Matrix &x, Scalar beta,
             const Matrix &y);

}  // namespace cu2cl_detail::blas

#endif
