// SPDX-License-Identifier: 0BSD
// cuBLAS's operands: describing them, finding them on the device, and passing them to kernels.
#include "part_blas.h"

#include "cu2cl_boxes.h"
#include "cu2cl_half_rounding.h"
#include "part_blas_kernels.h"

namespace cu2cl_detail::blas {
namespace {

template <class Value> Value valueAt(const void *address, int index = 0) {
    Value value;
    std::memcpy(&value, static_cast<const char *>(address) + index * sizeof value, sizeof value);
    return value;
}

template <class Real> void setParts(void *to, const Scalar &scalar) {
    const Real parts[] = {Real(scalar.real), Real(scalar.imaginary)};
    std::memcpy(to, parts, sizeof parts);
}

BufferPlace borrowChecked(Loans &loans, const void *address, size_t bytes, Access access,
                          size_t unit) {
    requireReachable("cuBLAS", address, bytes);
    return loans.borrow(address, bytes, access, unit);
}

// CLBlast needs to know where the members are, so the host waits for the lists.
Job::Lists readLists(Stream &stream, const std::vector<Operand> &operands) {
    std::vector<std::pair<BufferPlace, std::vector<const char *> *>> reads;
    Job::Lists lists;
    withLoans(stream, [&](Loans &loans) {
        for (const Operand &operand : operands) {
            if (!operand.isList || operand.shape.isEmpty() || lists.count(operand.address))
                continue;
            auto &list = lists[operand.address];
            list.resize(operand.shape.batch);
            const size_t bytes = list.size() * sizeof list[0];
            reads.push_back({borrowChecked(loans, operand.address, bytes, Access::Read, 1), &list});
        }
        for (auto [place, list] : reads) {
            check(stream.tryEnqueue(clEnqueueReadBuffer, place.buffer, CL_FALSE, place.offset,
                                    list->size() * sizeof(void *), list->data()),
                  "reading a batch's addresses");
        }
    });
    if (!lists.empty()) waitFor({stream.end()});
    if (stream.device.failure) fail(stream.device.failure);
    return lists;
}

// How many members, from `first` on, lie evenly spaced in one allocation.
Size evenRun(const std::vector<const char *> &list, size_t first, size_t elementBytes) {
    const AllocationPtr allocation = findAllocation(list[first]);
    auto gapBefore = [&](size_t i) { return intptr_t(list[i]) - intptr_t(list[i - 1]); };
    size_t end = first + 1;
    while (end < list.size() && gapBefore(end) == gapBefore(first + 1) &&
           gapBefore(end) % intptr_t(elementBytes) == 0 && allocation &&
           uintptr_t(list[end]) - uintptr_t(allocation->start) < allocation->bytes) {
        ++end;
    }
    return end - first;
}

}  // namespace

size_t bytesOf(Type type) {
    switch (type) {
    case CUDA_R_8I: return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_32F:
    case CUDA_R_32I: return 4;
    case CUDA_R_64F:
    case CUDA_C_32F:
    case CUDA_R_64I: return 8;
    case CUDA_C_64F: return 16;
    default: throw Rejection{CUBLAS_STATUS_NOT_SUPPORTED};
    }
}

Type arithmeticFor(Type type) {
    return type == CUDA_R_16F || type == CUDA_R_16BF ? CUDA_R_32F : type;
}

// ---- Views ----

Matrix Matrix::transposed() const {
    Matrix turned = *this;
    std::swap(turned.rows, turned.columns);
    std::swap(turned.view.rowStep, turned.view.columnStep);
    std::swap(turned.view.below, turned.view.above);
    return turned;
}

Matrix Matrix::operator()(cublasOperation_t op) const {
    Matrix result = op == CUBLAS_OP_N ? *this : transposed();
    if (op == CUBLAS_OP_C && isComplex(Type(view.type))) result.view.flags ^= View::Conjugated;
    return result;
}

Matrix Matrix::triangle(cublasFillMode_t uplo, cublasDiagType_t diag) const {
    Matrix part = *this;
    (uplo == CUBLAS_FILL_MODE_UPPER ? part.view.below : part.view.above) = 0;
    if (diag == CUBLAS_DIAG_UNIT) part.view.flags |= View::Unit;
    return part;
}

Matrix Matrix::block(Size row, Size column, Size rowCount, Size columnCount) const {
    Matrix part{buffer, view, rowCount, columnCount, batch};
    part.view.offset += row * view.rowStep + column * view.columnStep;
    if (row != column) {
        part.view.below = part.view.above = noLimit;
        part.view.flags &= View::Conjugated;
    }
    return part;
}

Matrix Matrix::members(Size first, Size count) const {
    Matrix part{buffer, view, rows, columns, count};
    part.view.offset += first * view.stride;
    return part;
}

Scalar Scalar::with(cl_int flag) const {
    Scalar result = *this;
    if (isOnHost() && flag == Conjugated) {
        result.imaginary = -imaginary;
    } else {
        result.flags |= flag;
    }
    return result;
}

// ---- Describing a call ----

void expectValid(cublasOperation_t op) { expect(unsigned(op) <= CUBLAS_OP_C); }

void expectValid(const cu2clBlasForm &form) {
    expect(form.below >= 0 && form.above >= 0 && unsigned(form.diag) <= CUBLAS_DIAG_UNIT);
    expect(form.kind == cu2clBlasGeneral || unsigned(form.uplo) <= CUBLAS_FILL_MODE_UPPER);
}

Operand vectorOf(const cu2clBlasArray &array, Size n, Size batch) {
    bytesOf(array.type);
    const Size reach = std::max<Size>(n - 1, 0) * std::abs(array.step);
    View view;
    view.offset = array.step < 0 ? reach : 0;  // it runs backwards from its far end
    view.rowStep = array.step;
    view.stride = array.stride;
    view.type = array.type;
    return {array.address, {nullptr, view, n, 1, batch}, reach + 1, bool(array.isList)};
}

Operand matrixOf(const cu2clBlasArray &array, cublasOperation_t op, Size rows, Size columns,
                 Size batch) {
    expectValid(op);
    if (op != CUBLAS_OP_N) std::swap(rows, columns);
    return matrixOf(array, cu2clGeneral(cu2clBlasFull, 0, 0), rows, columns, batch);
}

Operand matrixOf(const cu2clBlasArray &array, const cu2clBlasForm &form, Size rows, Size columns,
                 Size batch) {
    expectValid(form);
    expect(rows >= 0 && columns >= 0 && batch >= 0);
    bytesOf(array.type);
    Operand operand{array.address, {nullptr, {}, rows, columns, batch}, 0, bool(array.isList)};
    if (form.kind != cu2clBlasGeneral) operand.shape = operand.shape.triangle(form.uplo, form.diag);
    View &view = operand.shape.view;
    view.stride = array.stride;
    view.type = array.type;
    if (form.kind == cu2clBlasSymmetric) view.flags |= View::Mirrored;
    if (form.kind == cu2clBlasHermitian) view.flags |= View::Mirrored | View::Hermitian;

    if (form.storage == cu2clBlasFull) {
        expect(array.step >= std::max<Size>(rows, 1));
        view.columnStep = array.step;
        operand.span = (columns - 1) * array.step + rows;
    } else if (form.storage == cu2clBlasBanded) {
        expect(array.step > form.below + form.above);
        view.offset = view.above = form.above;
        view.below = form.below;
        view.columnStep = array.step - 1;
        const Size lastColumn = std::min(columns, rows + form.above) - 1;
        const Size lastRow = std::min(rows - 1, lastColumn + form.below);
        operand.span = view.offset + lastRow + lastColumn * view.columnStep + 1;
    } else {
        view.flags |= form.uplo == CUBLAS_FILL_MODE_UPPER ? View::PackedUpper : View::PackedLower;
        view.order = rows;
        operand.span = rows * (rows + 1) / 2;
    }
    return operand;
}

Scalar scalarOf(cublasHandle_t handle, const cu2clBlasArray &array) {
    const void *address = array.address;
    expect(address);
    Scalar scalar;
    if (handle->pointerMode == CUBLAS_POINTER_MODE_DEVICE) {
        scalar.address = address;
        scalar.type = array.type;
        return scalar;
    }
    if (array.type == CUDA_C_32F) scalar.imaginary = valueAt<float>(address, 1);
    if (array.type == CUDA_C_64F) scalar.imaginary = valueAt<double>(address, 1);
    switch (array.type) {
    case CUDA_R_16F: return Float16<10>::toFloat(valueAt<uint16_t>(address));
    case CUDA_R_16BF: return Float16<7>::toFloat(valueAt<uint16_t>(address));
    case CUDA_R_32I: return valueAt<int>(address);
    case CUDA_R_64F:
    case CUDA_C_64F: scalar.real = valueAt<double>(address); return scalar;
    default: scalar.real = valueAt<float>(address); return scalar;
    }
}

cublasStatus_t runRoutine(cublasHandle_t handle, void (*body)(void *), void *context) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    const cu2clError_t error = api([&] {
        try {
            body(context);
        } catch (const Rejection &rejection) {
            status = rejection.status;
        } catch (const Failure &failure) {
            if (failure.isRefusal) noteRefusedLaunch();
            throw;
        }
    });
    if (error == cu2clErrorMemoryAllocation) return CUBLAS_STATUS_ALLOC_FAILED;
    return error ? CUBLAS_STATUS_EXECUTION_FAILED : status;
}

void enqueue(cublasHandle_t handle, Type type, std::vector<Operand> operands,
             std::function<void(Job &)> work) {
    const StreamPtr stream = findStream(handle->stream);
    if ((type == CUDA_R_64F || type == CUDA_C_64F) && !stream->device.doubles) {
        refuse(cu2clErrorNotSupported,
               "cuBLAS needs double precision, which " + stream->device.name + " lacks");
    }
    submit(*stream, cu2clGraphNodeTypeKernel, [=](Stream &stream) {
        const Job::Lists lists = readLists(stream, operands);
        withLoans(stream, [&](Loans &loans) {
            Job job(loans, type, lists);
            work(job);
            job.finish();
        });
    });
}

// ---- Jobs ----

Matrix Job::borrowStrided(const void *address, Matrix shape, Size span, Access access) {
    const Size unit = bytesOf(Type(shape.view.type)), reach = (shape.batch - 1) * shape.view.stride;
    const Size before = std::max<Size>(-reach, 0);
    const void *lowest = reinterpret_cast<const void *>(uintptr_t(address) - before * unit);
    const BufferPlace place =
        borrowChecked(loans, lowest, (span + std::abs(reach)) * unit, access, unit);
    shape.buffer = place.buffer;
    shape.view.offset += place.offset / unit + before;
    return shape;
}

// The members of a list are used in place if they are evenly spaced, and are otherwise gathered.
Matrix Job::borrow(const Operand &operand, Access access) {
    const Matrix &shape = operand.shape;
    if (shape.isEmpty()) return shape;
    if (!operand.isList) return borrowStrided(operand.address, shape, operand.span, access);
    const std::vector<const char *> &list = lists_.at(operand.address);
    const Size unit = bytesOf(Type(shape.view.type));
    Matrix gathered;
    for (Size first = 0, count; first < shape.batch; first += count) {
        count = evenRun(list, first, unit);
        Matrix run = shape.members(0, count);
        if (count > 1) run.view.stride = (list[first + 1] - list[first]) / unit;
        run = borrowStrided(list[first], run, operand.span, access);
        if (count == shape.batch) return run;
        if (!first) gathered = temporary(shape.rows, shape.columns, shape.batch, type);
        assign(gathered.members(first, count), run);
        if (access == Access::Write) scattered_.push_back({run, gathered.members(first, count)});
    }
    gathered.view.below = shape.view.below;
    gathered.view.above = shape.view.above;
    return gathered;
}

void Job::finish() {
    for (auto &[home, copy] : scattered_) assign(home, copy);
}

Matrix Job::temporary(Size rows, Size columns, Size batch, Type elements) {
    View view;
    view.columnStep = rows;
    view.stride = rows * columns;
    view.type = elements;
    return {loans.temporary(view.stride * batch * bytesOf(elements)), view, rows, columns, batch};
}

Matrix Job::copyOf(const Matrix &matrix) {
    const bool isShared = !matrix.view.stride;  // all members are one matrix
    Matrix copy = temporary(matrix.rows, matrix.columns, isShared ? 1 : matrix.batch, type);
    assign(copy, matrix);
    if (isShared) copy.view.stride = 0;
    return copy.members(0, matrix.batch);
}

void Job::combine(Scalar alpha, const Matrix &a, Scalar beta, const Matrix &b, const Matrix &c) {
    launch("combine", c.rows * c.columns * c.batch, c.rows, c.columns, c.batch, alpha, a, beta, b,
           c);
}

void Job::scale(Scalar alpha, const Matrix &a) {
    if (!alpha.is(1)) combine(alpha, a, 0, a, a);
}

void Job::run(const char *name, Size items) {
    Device &device = loans.stream.device;
    std::string options = "-DTYPE=" + std::to_string(type) + " -DGROUP=" + std::to_string(group());
    if (deviceInfo<cl_bitfield>(device.id, CL_DEVICE_SINGLE_FP_CONFIG) &
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    cl_kernel kernel = ownKernel(device, kernelSource, options, name);
    for (cl_uint i = 0; i < arguments_.size(); ++i) {
        check(clSetKernelArg(kernel, i, arguments_[i].size(), arguments_[i].data()),
              "setting an argument for cuBLAS");
    }
    arguments_.clear();
    enqueueOwn(loans.stream, kernel, (items + group() - 1) / group() * group(), group());
}

void Job::passBytes(const void *value, size_t bytes) {
    arguments_.emplace_back(static_cast<const char *>(value), bytes);
}

// NVIDIA's driver can refuse a null buffer.
void Job::pass(cl_mem buffer) {
    if (!buffer && !placeholder_) placeholder_ = loans.temporary(16);
    passBytes(buffer ? &buffer : &placeholder_, sizeof buffer);
}

void Job::pass(const Matrix &matrix) {
    pass(matrix.buffer);
    passBytes(&matrix.view, sizeof matrix.view);
}

void Job::pass(const Scalar &scalar) {
    struct {
        cl_long value[2], offset;
        cl_int type, flags;
    } given{{}, 0, scalar.type, scalar.flags};
    BufferPlace place;
    if (!scalar.isOnHost()) {
        const size_t bytes = bytesOf(scalar.type);
        place = borrowChecked(loans, scalar.address, bytes, Access::Read, bytes);
        given.offset = place.offset / bytes;
        given.flags |= Scalar::InMemory;
    } else if (type == CUDA_R_32I) {
        setParts<int>(given.value, scalar);
    } else if (type == CUDA_R_64F || type == CUDA_C_64F) {
        setParts<double>(given.value, scalar);
    } else {
        setParts<float>(given.value, scalar);
    }
    pass(place.buffer);
    passBytes(&given, sizeof given);
}

extern "C" cublasStatus_t cu2clBlasTransfer(Size rows, Size columns, Size elementBytes,
                                            const void *from, Size fromStep, void *to, Size toStep,
                                            const cu2clStream_t *stream) {
    if (rows < 0 || columns < 0 || elementBytes <= 0 || fromStep <= 0 || toStep <= 0) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (columns == 1 || (fromStep == rows && toStep == rows)) {  // it is all in one piece
        fromStep = toStep = rows *= std::exchange(columns, 1);
    }
    if (!rows || !columns) return CUBLAS_STATUS_SUCCESS;
    const size_t width = rows * elementBytes, height = columns;
    cu2clMemcpy3DParms copy = {};
    copy.srcPtr = {const_cast<void *>(from), size_t(fromStep * elementBytes), width, height};
    copy.dstPtr = {to, size_t(toStep * elementBytes), width, height};
    copy.extent = {width, height, 1};
    copy.kind = cu2clMemcpyDefault;
    const cu2clError_t error = api([&] {
        transferBox(copy, stream ? *stream : nullptr, stream ? Timing::Async : Timing::Blocking);
    });
    return error ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;
}

}  // namespace cu2cl_detail::blas
