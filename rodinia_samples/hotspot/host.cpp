// The same simulation as a plain loop, to check the GPU's.

#include <algorithm>

#include "hotspot.h"

std::vector<float> simulate_on_host(const Chip &chip, const Model &model, int steps) {
    int size = chip.size;
    std::vector<float> before = chip.temperature, after(before.size());
    auto at = [&](int x, int y) {
        return before[(size_t)std::clamp(y, 0, size - 1) * size + std::clamp(x, 0, size - 1)];
    };
    for (int step = 0; step < steps; step++) {
        for (int y = 0; y < size; y++) {
            for (int x = 0; x < size; x++) {
                size_t i = (size_t)y * size + x;
                float around = at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1);
                after[i] = before[i] + chip.heating[i] + model.lateral * (around - 4 * before[i]) +
                           model.vertical * (model.ambient - before[i]);
            }
        }
        before.swap(after);
    }
    return before;
}
