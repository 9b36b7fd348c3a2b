// SPDX-License-Identifier: 0BSD
// thrust::random: engines and distributions that give the numbers that Thrust's give.
#ifndef CU2CL_THRUST_RANDOM_H
#define CU2CL_THRUST_RANDOM_H
#pragma GCC system_header

#include <math.h>

#include "cu2cl_thrust_functional.h"

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

namespace thrust {
namespace random {
namespace detail {

// (a * b + c) mod m, where a modulus of 0 stands for the type's range.
template <class T, T m> __host__ __device__ T multiply_add(T a, T b, T c) {
    if constexpr (m == 0) {
        return a * b + c;
    } else if constexpr (m <= 0xffffffffu) {
        return static_cast<T>((static_cast<unsigned long long>(a) * b + c) % m);
    } else {  // by doubling, so that nothing overflows
        for (; b > 0; b /= 2, a = a < m - a ? a + a : a - (m - a))
            if (b % 2) c = c < m - a ? c + a : c - (m - a);
        return c;
    }
}

template <class T, size_t bits> struct LowBits {
    static constexpr T value = bits < 8 * sizeof(T) ? (T(1) << bits % (8 * sizeof(T))) - 1 : ~T(0);
};

// All ones, up to the highest bit that is set.
template <class T> constexpr T filled(T value) { return value ? value | filled(value >> 1) : 0; }

}  // namespace detail

#define CU2CL_THRUST_DISCARD_BY_STEPS                           \
    __host__ __device__ void discard(unsigned long long count) { \
        for (; count > 0; --count) (*this)();                   \
    }
#define CU2CL_THRUST_EQUALITY(Class, same)                                                    \
    __host__ __device__ bool operator==(const Class &other) const { return same; }            \
    __host__ __device__ bool operator!=(const Class &other) const { return !(*this == other); }

template <class T, T a, T c, T m> class linear_congruential_engine {
public:
    typedef T result_type;
    static constexpr T multiplier = a, increment = c, modulus = m;
    static constexpr T min = c == 0 ? 1 : 0, max = m - 1, default_seed = 1;

    __host__ __device__ explicit linear_congruential_engine(T value = default_seed) { seed(value); }

    __host__ __device__ void seed(T value = default_seed) {
        if constexpr (m != 0) value %= m;
        state_ = c == 0 && value == 0 ? 1 : value;
    }

    __host__ __device__ T operator()() { return state_ = detail::multiply_add<T, m>(a, state_, c); }

    // Two steps are one step of the same kind, with other constants.
    __host__ __device__ void discard(unsigned long long count) {
        for (T factor = a, term = c; count > 0; count /= 2) {
            if (count % 2) state_ = detail::multiply_add<T, m>(factor, state_, term);
            term = detail::multiply_add<T, m>(factor, term, term);
            factor = detail::multiply_add<T, m>(factor, factor, 0);
        }
    }

    CU2CL_THRUST_EQUALITY(linear_congruential_engine, state_ == other.state_)

private:
    T state_;
};

template <class T, size_t w, size_t s, size_t r> class subtract_with_carry_engine {
public:
    typedef T result_type;
    static constexpr size_t word_size = w, short_lag = s, long_lag = r;
    static constexpr T min = 0, max = detail::LowBits<T, w>::value, default_seed = 19780503;

    __host__ __device__ explicit subtract_with_carry_engine(T value = default_seed) { seed(value); }

    __host__ __device__ void seed(T value = default_seed) {
        linear_congruential_engine<T, 40014, 0, 2147483563> source(value ? value : T(default_seed));
        for (size_t i = 0; i < r; ++i) words_[i] = source() & max;
        borrow_ = words_[r - 1] == 0;
        oldest_ = 0;
    }

    __host__ __device__ T operator()() {
        const T recent = words_[(oldest_ + r - s) % r], taken = words_[oldest_] + borrow_;
        const T result = words_[oldest_] = (recent - taken) & max;
        borrow_ = recent < taken;
        oldest_ = (oldest_ + 1) % r;
        return result;
    }

    CU2CL_THRUST_DISCARD_BY_STEPS
    CU2CL_THRUST_EQUALITY(subtract_with_carry_engine, has_state_of(other))

private:
    __host__ __device__ bool has_state_of(const subtract_with_carry_engine &other) const {
        for (size_t i = 0; i < r; ++i)
            if (words_[(oldest_ + i) % r] != other.words_[(other.oldest_ + i) % r]) return false;
        return borrow_ == other.borrow_;
    }

    T words_[r];
    unsigned oldest_, borrow_;
};

template <class T, size_t w, size_t k, size_t q, size_t s> class linear_feedback_shift_engine {
public:
    typedef T result_type;
    static constexpr size_t word_size = w, exponent1 = k, exponent2 = q, step_size = s;
    static constexpr T min = 0, max = detail::LowBits<T, w>::value, default_seed = 341;

    __host__ __device__ explicit linear_feedback_shift_engine(T value = default_seed)
        : state_(value) {}
    __host__ __device__ void seed(T value = default_seed) { state_ = value; }

    // One step of a Tausworthe generator, whose state is the word's upper k bits.
    __host__ __device__ T operator()() {
        const T feedback = (state_ ^ state_ << q) & max, upper = (state_ & max) >> (w - k);
        return state_ = upper << (w - k) << s ^ feedback >> (k - s);
    }

    CU2CL_THRUST_DISCARD_BY_STEPS
    CU2CL_THRUST_EQUALITY(linear_feedback_shift_engine, state_ == other.state_)

private:
    T state_;
};

template <class Engine, size_t p, size_t r> class discard_block_engine {
public:
    typedef Engine base_type;
    typedef typename Engine::result_type result_type;
    static constexpr size_t block_size = p, used_block = r;
    static constexpr result_type min = Engine::min, max = Engine::max;

    __host__ __device__ discard_block_engine() : left_(r) {}
    __host__ __device__ explicit discard_block_engine(result_type value) : base_(value), left_(r) {}
    __host__ __device__ explicit discard_block_engine(const Engine &base) : base_(base), left_(r) {}

    __host__ __device__ void seed() { *this = discard_block_engine(); }
    __host__ __device__ void seed(result_type value) { *this = discard_block_engine(value); }
    __host__ __device__ const Engine &base() const { return base_; }

    __host__ __device__ result_type operator()() {
        if (left_ == 0) base_.discard(p - r);
        left_ = (left_ == 0 ? r : left_) - 1;
        return base_();
    }

    CU2CL_THRUST_DISCARD_BY_STEPS
    CU2CL_THRUST_EQUALITY(discard_block_engine, base_ == other.base_ && left_ == other.left_)

private:
    Engine base_;
    unsigned left_;  // of this block's numbers
};

template <class First, size_t s1, class Second, size_t s2 = 0> class xor_combine_engine {
public:
    typedef First base1_type;
    typedef Second base2_type;
    typedef std::common_type_t<typename First::result_type, typename Second::result_type>
        result_type;
    static constexpr size_t shift1 = s1, shift2 = s2;
    static constexpr result_type min = 0;
    static constexpr result_type max = detail::filled<result_type>(First::max - First::min) << s1 |
                                       detail::filled<result_type>(Second::max - Second::min) << s2;

    xor_combine_engine() = default;
    __host__ __device__ xor_combine_engine(result_type value) : first_(value), second_(value) {}
    __host__ __device__ xor_combine_engine(const First &first, const Second &second)
        : first_(first), second_(second) {}

    __host__ __device__ void seed() { *this = xor_combine_engine(); }
    __host__ __device__ void seed(result_type value) { *this = xor_combine_engine(value); }
    __host__ __device__ const First &base1() const { return first_; }
    __host__ __device__ const Second &base2() const { return second_; }

    __host__ __device__ result_type operator()() {
        const result_type a = first_() - First::min, b = second_() - Second::min;
        return a << s1 ^ b << s2;
    }

    CU2CL_THRUST_DISCARD_BY_STEPS
    CU2CL_THRUST_EQUALITY(xor_combine_engine, first_ == other.first_ && second_ == other.second_)

private:
    First first_;
    Second second_;
};

typedef linear_congruential_engine<std::uint32_t, 16807, 0, 2147483647> minstd_rand0;
typedef linear_congruential_engine<std::uint32_t, 48271, 0, 2147483647> minstd_rand;
typedef minstd_rand default_random_engine;
typedef subtract_with_carry_engine<std::uint32_t, 24, 10, 24> ranlux24_base;
typedef subtract_with_carry_engine<std::uint64_t, 48, 5, 12> ranlux48_base;
typedef discard_block_engine<ranlux24_base, 223, 23> ranlux24;
typedef discard_block_engine<ranlux48_base, 389, 11> ranlux48;
typedef xor_combine_engine<
    linear_feedback_shift_engine<std::uint32_t, 32, 31, 13, 12>, 0,
    xor_combine_engine<linear_feedback_shift_engine<std::uint32_t, 32, 29, 2, 4>, 0,
                       linear_feedback_shift_engine<std::uint32_t, 32, 28, 3, 17>>>
    taus88;

// What every distribution has, given its two parameters and `draw(engine, first, second)`.
#define CU2CL_THRUST_DISTRIBUTION(Class, one, two, default_two)                                  \
    typedef T result_type;                                                                       \
    typedef pair<T, T> param_type;                                                               \
    __host__ __device__ explicit Class(T one = 0, T two = default_two)                           \
        : first_(one), second_(two) {}                                                           \
    __host__ __device__ explicit Class(const param_type &both) : Class(both.first, both.second) {} \
    __host__ __device__ T one() const { return first_; }                                         \
    __host__ __device__ T two() const { return second_; }                                        \
    __host__ __device__ param_type param() const { return param_type(first_, second_); }         \
    __host__ __device__ void param(const param_type &both) { *this = Class(both); }              \
    __host__ __device__ void reset() {}                                                          \
    template <class Engine> __host__ __device__ T operator()(Engine &engine) const {             \
        return draw(engine, first_, second_);                                                    \
    }                                                                                            \
    template <class Engine>                                                                      \
    __host__ __device__ T operator()(Engine &engine, const param_type &both) const {             \
        return draw(engine, both.first, both.second);                                            \
    }                                                                                            \
    CU2CL_THRUST_EQUALITY(Class, first_ == other.first_ && second_ == other.second_)             \
                                                                                                 \
private:                                                                                         \
    T first_, second_;

template <class T = double> class uniform_real_distribution {
public:
    __host__ __device__ T min() const { return a(); }
    __host__ __device__ T max() const { return b(); }
    CU2CL_THRUST_DISTRIBUTION(uniform_real_distribution, a, b, 1)

    template <class Engine> static __host__ __device__ T draw(Engine &engine, T low, T high) {
        const T outcomes = static_cast<T>(Engine::max - Engine::min) + 1;
        return static_cast<T>(engine() - Engine::min) / outcomes * (high - low) + low;
    }
};

template <class T = int> class uniform_int_distribution {
    static constexpr T largest = std::numeric_limits<T>::max();

public:
    __host__ __device__ T min() const { return a(); }
    __host__ __device__ T max() const { return b(); }
    CU2CL_THRUST_DISTRIBUTION(uniform_int_distribution, a, b, largest)

    // Thrust cuts a real number towards zero, so a negative `low` hardly ever comes up.
    template <class Engine> static __host__ __device__ T draw(Engine &engine, T low, T high) {
        return static_cast<T>(uniform_real_distribution<double>(low, high + 1.0)(engine));
    }
};

template <class T = double> class normal_distribution {
public:
    __host__ __device__ T min() const { return -max(); }
    __host__ __device__ T max() const { return static_cast<T>(INFINITY); }
    CU2CL_THRUST_DISTRIBUTION(normal_distribution, mean, stddev, 1)

    // Inverts the distribution function, at the middle of the draw's interval. The upper half is
    // mirrored, since a small probability has the more digits.
    template <class Engine> static __host__ __device__ T draw(Engine &engine, T centre, T spread) {
        const typename Engine::result_type range = Engine::max - Engine::min;
        const typename Engine::result_type drawn = engine() - Engine::min;
        const bool is_upper = drawn > range / 2;
        const T width = static_cast<T>(1.0 / range), root_two = static_cast<T>(M_SQRT2);
        const T tail = (is_upper ? range - drawn : drawn) * width + width / 2;
        return centre + spread * (is_upper ? root_two : -root_two) * ::erfcinv(2 * tail);
    }
};

#undef CU2CL_THRUST_DISTRIBUTION
#undef CU2CL_THRUST_EQUALITY
#undef CU2CL_THRUST_DISCARD_BY_STEPS

}  // namespace random

using random::default_random_engine;
using random::discard_block_engine;
using random::linear_congruential_engine;
using random::linear_feedback_shift_engine;
using random::minstd_rand;
using random::minstd_rand0;
using random::normal_distribution;
using random::ranlux24;
using random::ranlux24_base;
using random::ranlux48;
using random::ranlux48_base;
using random::subtract_with_carry_engine;
using random::taus88;
using random::uniform_int_distribution;
using random::uniform_real_distribution;
using random::xor_combine_engine;

}  // namespace thrust

#pragma pop_macro("max")
#pragma pop_macro("min")

#endif
