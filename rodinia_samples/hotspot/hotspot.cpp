// Simulates how a chip with a few busy units heats up, and finds its hottest cell.
//
// Usage: hotspot [SIZE [STEPS]]

#include "hotspot.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

static const Model kModel = {0.2f, 0.02f, 318.15f};
static const float kTolerance = 0.01f;  // kelvin
static const int kBusyUnits = 6;

// A chip at the air's temperature, with a little leakage everywhere and some square busy units.
static Chip make_chip(int size) {
    std::mt19937 generator(7);
    size_t cells = (size_t)size * size;
    Chip chip = {size, std::vector<float>(cells), std::vector<float>(cells, kModel.ambient)};
    for (float &heating : chip.heating) heating = (generator() % 100) * 0.001f;

    int side = std::max(size / 8, 1);
    for (int unit = 0; unit < kBusyUnits; unit++) {
        int left = generator() % (size - side + 1);
        int top = generator() % (size - side + 1);
        for (int y = top; y < top + side; y++)
            for (int x = left; x < left + side; x++)
                chip.heating[(size_t)y * size + x] += 0.2f * (unit + 1);
    }
    return chip;
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 100;
    int steps = argc > 2 ? atoi(argv[2]) : 60;
    if (argc > 3 || size < 1 || steps < 1) {
        fprintf(stderr, "usage: hotspot [SIZE [STEPS]]\n");
        return 2;
    }

    Chip chip = make_chip(size);
    std::vector<float> result = simulate_on_device(chip, kModel, steps);
    float hottest = *std::max_element(result.begin(), result.end());
    double mean = std::accumulate(result.begin(), result.end(), 0.0) / result.size();
    printf("hotspot: %d x %d cells, %d steps\n", size, size, steps);
    printf("the mean is %.1f K and the hottest cell %.1f K\n", mean, hottest);

    std::vector<float> expected = simulate_on_host(chip, kModel, steps);
    bool same = std::equal(result.begin(), result.end(), expected.begin(),
                           [](float a, float b) { return std::fabs(a - b) <= kTolerance; });
    puts(same ? "PASS: the same as on the CPU" : "FAIL: not the same as on the CPU");
    return same ? 0 : 1;
}
