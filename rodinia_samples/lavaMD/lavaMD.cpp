// Computes the short-range forces and the energy of charged particles, as one step of molecular
// dynamics does. The cube has BOXES boxes along an edge, with PARTICLES in each on average.
//
// Usage: lavaMD [BOXES [PARTICLES]]

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "space.h"

static const int MAX_BOXES = 120, MAX_PARTICLES = 1000;  // so that an int can count them all
static const int CHECKED_PARTICLES = 16;

static Space makeSpace(int side, int perBox)
{
    std::mt19937 generator(13);
    auto uniform = [&] { return generator() / 4294967296.0; };

    Space space = {side, {}, {0}};
    const int spread = perBox / 8;
    for (int box = 0; box < side * side * side; box++) {
        const int x = box % side, y = box / side % side, z = box / side / side;
        const int count = perBox - spread + generator() % (2 * spread + 1);
        // A braced list is evaluated from left to right, so the draws keep their order.
        for (int i = 0; i < count; i++)
            space.particles.push_back(
                {x + uniform(), y + uniform(), z + uniform(), uniform() - 0.5});
        space.first.push_back(space.particles.size());
    }
    return space;
}

// Sums over all the other particles, knowing nothing of boxes.
static bool matchesDirectSum(const std::vector<Particle> &particles, size_t i, const Effect &found)
{
    const Particle &p = particles[i];
    const double a = STEEPNESS;
    Effect rest = found;
    for (const Particle &q : particles) {
        const double dx = p.x - q.x, dy = p.y - q.y, dz = p.z - q.z;
        const double r2 = dx * dx + dy * dy + dz * dz;
        if (r2 >= 1 || &q == &p) continue;
        const double charges = p.charge * q.charge;
        const double force = 2 * a * charges * (std::exp(-a * r2) - std::exp(-a));
        rest.fx -= force * dx;
        rest.fy -= force * dy;
        rest.fz -= force * dz;
        rest.energy -= charges * (std::exp(-a * r2) - std::exp(-a) * (1 + a * (1 - r2)));
    }
    return std::hypot(rest.fx, rest.fy, rest.fz) + std::fabs(rest.energy) <= 1e-9;
}

static bool readCount(const char *text, int most, int &count)
{
    char *end;
    const long value = strtol(text, &end, 10);
    count = value;
    return !*end && value >= 1 && value <= most;
}

int main(int argc, char **argv)
{
    int side = 4, perBox = 60;
    if (argc > 3 || (argc > 1 && !readCount(argv[1], MAX_BOXES, side)) ||
        (argc > 2 && !readCount(argv[2], MAX_PARTICLES, perBox))) {
        fprintf(stderr, "usage: lavaMD [BOXES [PARTICLES]]\n");
        fprintf(stderr, "BOXES is 1 to %d; PARTICLES is 1 to %d\n", MAX_BOXES, MAX_PARTICLES);
        return 2;
    }

    const Space space = makeSpace(side, perBox);
    const std::vector<Effect> effects = computeEffects(space);

    Effect total = {};
    double strongest = 0;
    for (const Effect &effect : effects) {
        total.fx += effect.fx;
        total.fy += effect.fy;
        total.fz += effect.fz;
        total.energy += effect.energy / 2;  // each pair is counted from both ends
        strongest = std::max(strongest, std::hypot(effect.fx, effect.fy, effect.fz));
    }
    printf("lavaMD: %d x %d x %d boxes, %zu particles\n", side, side, side, effects.size());
    printf("the energy is %.4f and the strongest force %.4f\n", total.energy, strongest);

    // By Newton's third law the forces cancel, which tests every particle at once.
    bool ok = std::hypot(total.fx, total.fy, total.fz) <= 1e-12 * effects.size();
    for (size_t n = 0; n < CHECKED_PARTICLES; n++) {
        const size_t i = (effects.size() - 1) * n / (CHECKED_PARTICLES - 1);
        ok = ok && matchesDirectSum(space.particles, i, effects[i]);
    }
    puts(ok ? "PASS: the forces cancel, and a sample is the same as on the CPU"
            : "FAIL: the forces do not cancel, or a sample is not the same as on the CPU");
    return ok ? 0 : 1;
}
