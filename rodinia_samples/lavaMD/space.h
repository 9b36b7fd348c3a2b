// Charged particles in a cube of unit boxes. Two particles within a distance of 1 have the energy
//
//     u = q1 q2 (exp(-a r^2) - exp(-a) (1 + a (1 - r^2)))
//
// which is a Gaussian, shifted so that both it and the force fall to zero at that distance. So a
// particle feels only those in its own box and the 26 around it.
#ifndef LAVAMD_SPACE_H
#define LAVAMD_SPACE_H

#include <vector>

const double STEEPNESS = 2.0;  // a

struct alignas(16) Particle {
    double x, y, z;
    double charge;
};

// What all the others do to one particle.
struct alignas(16) Effect {
    double fx, fy, fz;
    double energy;
};

struct Space {
    int side;                         // boxes along an edge
    std::vector<Particle> particles;  // box by box, with x changing fastest
    std::vector<int> first;           // box b holds particles first[b] up to first[b + 1]
};

std::vector<Effect> computeEffects(const Space &space);

#endif
