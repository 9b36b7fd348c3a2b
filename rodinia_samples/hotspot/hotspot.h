// A chip as a square grid of cells. Each cell is heated by its circuits, and exchanges heat with
// its four neighbours and with the air above it.
#ifndef HOTSPOT_H
#define HOTSPOT_H

#include <vector>

// The coefficients of one time step.
struct Model {
    float lateral;   // the share of a neighbour's excess temperature that flows in
    float vertical;  // the share of the excess over the air that flows out
    float ambient;   // the air's temperature, in kelvin
};

struct Chip {
    int size;                        // cells along one side
    std::vector<float> heating;      // kelvin per step, row by row
    std::vector<float> temperature;  // kelvin, row by row
};

// Both return the temperatures after `steps` steps.
std::vector<float> simulate_on_device(const Chip &chip, const Model &model, int steps);
std::vector<float> simulate_on_host(const Chip &chip, const Model &model, int steps);

#endif
