// Trains a network with one hidden layer by back-propagation, on all examples at once. It has
// UNITS inputs, as many hidden tanh units, and a few linear outputs.
//
// Usage: backprop [UNITS [EXAMPLES [STEPS]]]

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "matmul.cuh"

namespace {

constexpr int kOutputs = 8;
constexpr int kCheckedExamples = 8, kCheckedWeights = 1000;

using Values = std::vector<float>;

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "backprop: %s\n", cudaGetErrorString(status));
    std::exit(2);
}

Matrix allocate(int rows, int columns) {
    Matrix m = {nullptr, rows, columns};
    check(cudaMalloc(&m.data, sizeof(float) * rows * columns));
    return m;
}

Matrix upload(const Values &values, int rows, int columns) {
    Matrix m = allocate(rows, columns);
    check(cudaMemcpy(m.data, values.data(), sizeof(float) * values.size(), cudaMemcpyHostToDevice));
    return m;
}

Values download(const Matrix &m) {
    Values values((size_t)m.rows * m.columns);
    check(cudaMemcpy(values.data(), m.data, sizeof(float) * values.size(), cudaMemcpyDeviceToHost));
    return values;
}

template <bool TransposeA, bool TransposeB, Finish F>
void product(Matrix a, Matrix b, Matrix result, const float *other = nullptr, float rate = 0) {
    dim3 grid((result.columns + kTile - 1) / kTile, (result.rows + kTile - 1) / kTile);
    multiply<TransposeA, TransposeB, F><<<grid, dim3(kSide, kSide)>>>(a, b, result, other, rate);
    check(cudaGetLastError());
}

Values random_values(std::mt19937 &generator, size_t count, float limit) {
    Values values(count);
    for (float &value : values) value = ((int)(generator() % 2001) - 1000) * (limit / 1000);
    return values;
}

double mean_square(const Values &values) {
    double sum = 0;
    for (double value : values) sum += value * value;
    return sum / values.size();
}

// All that one step read and wrote. Layer 1 leads to the hidden units and layer 2 to the outputs.
struct Step {
    Values inputs, targets, hidden, errors, deltas;
    Values old1, old2, new1, new2;
};

// Repeats the forward and backward passes for one example, in double precision.
bool example_agrees(const Step &s, size_t units, size_t example) {
    auto near = [](double a, double b) { return std::fabs(a - b) <= 1e-4; };
    std::vector<double> hidden(units), errors(kOutputs);
    for (size_t i = 0; i < units; i++)
        for (size_t j = 0; j < units; j++)
            hidden[j] += (double)s.inputs[example * units + i] * s.old1[i * units + j];
    for (double &h : hidden) h = std::tanh(h);

    bool ok = true;
    for (int k = 0; k < kOutputs; k++) {
        errors[k] = -s.targets[example * kOutputs + k];
        for (size_t j = 0; j < units; j++) errors[k] += hidden[j] * s.old2[j * kOutputs + k];
        ok &= near(errors[k], s.errors[example * kOutputs + k]);
    }
    for (size_t j = 0; j < units; j++) {
        double delta = 0;
        for (int k = 0; k < kOutputs; k++) delta += errors[k] * s.old2[j * kOutputs + k];
        ok &= near(hidden[j], s.hidden[example * units + j]);
        ok &= near(delta * (1 - hidden[j] * hidden[j]), s.deltas[example * units + j]);
    }
    return ok;
}

// Repeats the update for a sample of a layer's weights.
bool layer_agrees(const Values &below, const Values &deltas, const Values &before,
                  const Values &after, size_t examples, double rate) {
    size_t rows = below.size() / examples, columns = deltas.size() / examples;
    std::mt19937 generator(3);
    for (int n = 0; n < kCheckedWeights; n++) {
        size_t at = generator() % before.size(), row = at / columns, column = at % columns;
        double change = 0, scale = 0;
        for (size_t e = 0; e < examples; e++) {
            double term = rate * below[e * rows + row] * deltas[e * columns + column];
            change += term;
            scale += std::fabs(term);
        }
        double tolerance = 1e-4 * scale + 1e-6 * std::fabs(before[at]);
        if (!(std::fabs(before[at] - change - after[at]) <= tolerance)) return false;
    }
    return true;
}

int argument(int argc, char **argv, int index, int fallback, int most) {
    if (index >= argc) return fallback;
    char *end;
    long value = std::strtol(argv[index], &end, 10);
    return *end || value < 1 || value > most ? 0 : value;
}

}  // namespace

int main(int argc, char **argv) {
    const int units = argument(argc, argv, 1, 96, 32768);
    const int examples = argument(argc, argv, 2, 200, 1000000);
    const int steps = argument(argc, argv, 3, 20, 1000000);
    if (argc > 4 || !units || !examples || !steps) {
        std::fprintf(stderr, "usage: backprop [UNITS [EXAMPLES [STEPS]]]\n"
                             "UNITS is 1 to 32768; EXAMPLES and STEPS are 1 to 1000000\n");
        return 2;
    }

    // Each target is a simple function of three inputs.
    std::mt19937 generator(11);
    Step s;
    s.inputs = random_values(generator, (size_t)examples * units, 1);
    for (int e = 0; e < examples; e++) {
        auto x = [&](int i) { return s.inputs[(size_t)e * units + i % units]; };
        for (int k = 0; k < kOutputs; k++) s.targets.push_back(x(k) + x(k + 1) * x(k + 2) / 2);
    }
    const float limit = 1 / std::sqrt((float)units);
    Matrix inputs = upload(s.inputs, examples, units);
    Matrix targets = upload(s.targets, examples, kOutputs);
    Matrix layer1 = upload(random_values(generator, (size_t)units * units, limit), units, units);
    Matrix layer2 = upload(random_values(generator, units * kOutputs, limit), units, kOutputs);
    Matrix hidden = allocate(examples, units), deltas = allocate(examples, units);
    Matrix errors = allocate(examples, kOutputs);

    // The loss's curvature grows with both sizes. This rate is stable for all of them.
    const float rate = 0.5f / (examples + units);
    double first_loss = 0;
    for (int step = 0; step < steps; step++) {
        if (step == steps - 1) {
            s.old1 = download(layer1);
            s.old2 = download(layer2);
        }
        product<false, false, kActivate>(inputs, layer1, hidden);
        product<false, false, kSubtract>(hidden, layer2, errors, targets.data);
        product<false, true, kThroughSlope>(errors, layer2, deltas, hidden.data);
        product<true, false, kDescend>(hidden, errors, layer2, nullptr, rate);
        product<true, false, kDescend>(inputs, deltas, layer1, nullptr, rate);
        if (step == 0) first_loss = mean_square(download(errors));
    }

    s.hidden = download(hidden);
    s.errors = download(errors);
    s.deltas = download(deltas);
    s.new1 = download(layer1);
    s.new2 = download(layer2);
    for (Matrix m : {inputs, targets, layer1, layer2, hidden, deltas, errors})
        check(cudaFree(m.data));

    const double last_loss = mean_square(s.errors);
    std::printf("backprop: %d units, %d examples, %d steps\n", units, examples, steps);
    std::printf("the mean squared error went from %.3f to %.3f\n", first_loss, last_loss);

    bool ok = last_loss <= first_loss &&
              layer_agrees(s.inputs, s.deltas, s.old1, s.new1, examples, rate) &&
              layer_agrees(s.hidden, s.errors, s.old2, s.new2, examples, rate);
    for (int n = 0; n < kCheckedExamples; n++)
        ok &= example_agrees(s, units, (examples - 1) * n / (kCheckedExamples - 1));
    std::puts(ok ? "PASS: the last step is the same as on the CPU"
                 : "FAIL: the error rose, or the last step is not the same as on the CPU");
    return ok ? 0 : 1;
}
