// SPDX-License-Identifier: 0BSD
// Direction vectors for Sobol sequences, for the host API's implementation. Nothing is public.
//
// Each dimension after the first takes the next primitive polynomial, as Joe and Kuo's do. Their
// initial numbers come from a search; these are drawn at random. Only the first two dimensions,
// which leave no choice, are therefore the same.
#ifndef CU2CL_CURAND_DIRECTIONS_H
#define CU2CL_CURAND_DIRECTIONS_H

#include <vector>

#include "cu2cl_curand_philox.h"

namespace cu2cl_curand {

constexpr unsigned most_dimensions = 20000;

// Finds the primitive polynomials over GF(2), in rising order. A bit is a coefficient.
class PrimitivePolynomials {
public:
    unsigned next() {
        do {
            polynomial_ += 2;
            if (polynomial_ >> (degree_ + 1)) raise_degree();
        } while (!is_primitive());
        return polynomial_;
    }

    int degree() const { return degree_; }

private:
    void raise_degree() {
        order_ = (1u << ++degree_) - 1;
        primes_.clear();
        for (unsigned prime = 3, rest = order_; rest > 1; prime += 2) {
            if (rest % prime == 0) primes_.push_back(prime);
            while (rest % prime == 0) rest /= prime;
        }
    }

    unsigned times_x(unsigned value) const {
        return (value << 1) ^ ((value >> (degree_ - 1)) * polynomial_);
    }

    unsigned power_of_x(unsigned exponent) const {
        unsigned power = 1;
        for (int bit = degree_ - 1; bit >= 0; --bit) {
            unsigned square = 0;
            for (int i = degree_ - 1; i >= 0; --i) {
                square = times_x(square) ^ (((power >> i) & 1) * power);
            }
            power = (exponent >> bit) & 1 ? times_x(square) : square;
        }
        return power;
    }

    bool is_primitive() const {
        if (degree_ == 1) return true;
        if (!__builtin_parity(polynomial_) || power_of_x(order_) != 1) return false;
        for (unsigned prime : primes_) {
            if (power_of_x(order_ / prime) == 1) return false;
        }
        return true;
    }

    unsigned polynomial_ = 1, order_ = 0;
    int degree_ = 0;
    std::vector<unsigned> primes_;  // that divide the order
};

inline unsigned long long fixed_random(unsigned dimension, unsigned which) {
    uint4 bits = curand_Philox4x32_10(make_uint4(dimension, which, 0, 0), make_uint2(0, 0));
    return joined(bits.x, bits.y);
}

inline unsigned long long scramble_constant(unsigned dimension) {
    return fixed_random(dimension, 64);
}

// Adds higher digits to lower ones, which keeps the sequence's even spread.
inline unsigned long long scrambled(unsigned long long direction, unsigned dimension) {
    unsigned long long shifts = fixed_random(dimension, 65) | 1, sum = 0;
    for (; shifts; shifts >>= 1, direction >>= 1) sum ^= (shifts & 1) * direction;
    return sum;
}

// 64 vectors for each dimension. The high halves of the first 32 are those for 32 bits.
inline std::vector<unsigned long long> direction_vectors(unsigned dimensions, bool scramble) {
    std::vector<unsigned long long> all(64 * size_t(dimensions));
    PrimitivePolynomials polynomials;
    for (unsigned dimension = 0; dimension < dimensions; ++dimension) {
        unsigned long long *vectors = &all[64 * size_t(dimension)];
        const unsigned polynomial = dimension ? polynomials.next() : 0;
        const int degree = dimension ? polynomials.degree() : 64;
        for (int i = 0; i < degree; ++i) {
            vectors[i] = (dimension ? fixed_random(dimension, i) | 1 : 1) << (63 - i);
            // Scrambling commutes with the recurrence, so the later vectors inherit it.
            if (scramble) vectors[i] = scrambled(vectors[i], dimension);
        }
        for (int i = degree; i < 64; ++i) {
            vectors[i] = vectors[i - degree] >> degree;
            for (int back = 1; back <= degree; ++back) {
                vectors[i] ^= ((polynomial >> (degree - back)) & 1) * vectors[i - back];
            }
        }
    }
    return all;
}

}  // namespace cu2cl_curand

#endif
