// SPDX-License-Identifier: 0BSD
// A complex class in plain C++, for the namespace that includes this file. It is cuda::std's, and
// the translator reads it for std's too, whose own is built on the compiler's complex numbers.
//
// CU2CL_SIDES qualifies the functions, and CU2CL_COMPLEX_ALIGNMENT(T) is the class's alignment.
// CU2CL_COMPLEX_MEMBERS adds members.

template <class T> class complex;

namespace cu2cl_complex_detail {

// A complex<Other> for the constructors of a complex<T>, unless that would be a copy.
template <class T, class Other> struct from { typedef complex<Other> type; };
template <class T> struct from<T, T> { class type; };

template <class T>
using promoted = typename ::std::enable_if<
    ::std::is_arithmetic<T>::value,
    typename ::std::conditional<::std::is_integral<T>::value, double, T>::type>::type;
template <class T, class U> using common = complex<decltype(promoted<T>() + promoted<U>())>;

}  // namespace cu2cl_complex_detail

#define CU2CL_FROM(Other) const typename cu2cl_complex_detail::from<T, Other>::type &
#define CU2CL_INLINE template <class T> CU2CL_SIDES inline
#define CU2CL_CONSTEXPR template <class T> CU2CL_SIDES constexpr

template <class T> class complex {
public:
    alignas(CU2CL_COMPLEX_ALIGNMENT(T)) T re;  // public only so that the translation is short
    T im;

    typedef T value_type;

#ifdef __CUDA__
    // Clang allows only an empty constructor in shared memory. The translator adds the zeros.
    CU2CL_SIDES __attribute__((annotate("zeroing"))) complex() {}
#else
    constexpr complex() : re(), im() {}
#endif
    CU2CL_SIDES constexpr complex(T re) : re(re), im() {}
    CU2CL_SIDES constexpr complex(T re, T im) : re(re), im(im) {}
    CU2CL_SIDES constexpr complex(CU2CL_FROM(float) z) : re(z.re), im(z.im) {}
    CU2CL_SIDES constexpr explicit complex(CU2CL_FROM(double) z) : re(z.re), im(z.im) {}
    CU2CL_COMPLEX_MEMBERS

    CU2CL_SIDES constexpr T real() const { return re; }
    CU2CL_SIDES constexpr T imag() const { return im; }
    CU2CL_SIDES void real(T value) { re = value; }
    CU2CL_SIDES void imag(T value) { im = value; }

    template <class U> CU2CL_SIDES complex &operator=(complex<U> z) {
        return *this = complex(z.re, z.im);
    }
    CU2CL_SIDES complex &operator+=(T x) { return *this = *this + x; }
    template <class U> CU2CL_SIDES complex &operator+=(complex<U> z) {
        return *this = *this + complex(z);
    }
    CU2CL_SIDES complex &operator-=(T x) { return *this = *this - x; }
    template <class U> CU2CL_SIDES complex &operator-=(complex<U> z) {
        return *this = *this - complex(z);
    }
    CU2CL_SIDES complex &operator*=(T x) { return *this = *this * x; }
    template <class U> CU2CL_SIDES complex &operator*=(complex<U> z) {
        return *this = *this * complex(z);
    }
    CU2CL_SIDES complex &operator/=(T x) { return *this = *this / x; }
    template <class U> CU2CL_SIDES complex &operator/=(complex<U> z) {
        return *this = *this / complex(z);
    }
};

CU2CL_CONSTEXPR complex<T> operator+(complex<T> z) { return z; }
CU2CL_CONSTEXPR complex<T> operator-(complex<T> z) { return complex<T>(-z.re, -z.im); }
CU2CL_CONSTEXPR complex<T> operator+(complex<T> a, complex<T> b) {
    return complex<T>(a.re + b.re, a.im + b.im);
}
CU2CL_CONSTEXPR complex<T> operator+(complex<T> a, T b) { return complex<T>(a.re + b, a.im); }
CU2CL_CONSTEXPR complex<T> operator+(T a, complex<T> b) { return complex<T>(a + b.re, b.im); }
CU2CL_CONSTEXPR complex<T> operator-(complex<T> a, complex<T> b) {
    return complex<T>(a.re - b.re, a.im - b.im);
}
CU2CL_CONSTEXPR complex<T> operator-(complex<T> a, T b) { return complex<T>(a.re - b, a.im); }
CU2CL_CONSTEXPR complex<T> operator-(T a, complex<T> b) { return complex<T>(a - b.re, -b.im); }
CU2CL_CONSTEXPR complex<T> operator*(complex<T> a, complex<T> b) {
    return complex<T>(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}
CU2CL_CONSTEXPR complex<T> operator*(complex<T> a, T b) { return complex<T>(a.re * b, a.im * b); }
CU2CL_CONSTEXPR complex<T> operator*(T a, complex<T> b) { return complex<T>(a * b.re, a * b.im); }
CU2CL_CONSTEXPR complex<T> operator/(complex<T> a, T b) { return complex<T>(a.re / b, a.im / b); }
// Scaling by a power of two keeps the divisor's squares in range, and rounds nothing.
CU2CL_INLINE complex<T> operator/(complex<T> a, complex<T> b) {
    T largest = ::std::fmax(::std::fabs(b.re), ::std::fabs(b.im));
    if (largest == 0) return a / b.re;
    if (::std::isinf(largest)) return a * T(0);
    int exponent = largest > 0 ? -::std::ilogb(largest) : 0;
    T c = ::std::ldexp(b.re, exponent), d = ::std::ldexp(b.im, exponent), squares = c * c + d * d;
    T re = (a.re * c + a.im * d) / squares, im = (a.im * c - a.re * d) / squares;
    return complex<T>(::std::ldexp(re, exponent), ::std::ldexp(im, exponent));
}
CU2CL_INLINE complex<T> operator/(T a, complex<T> b) { return complex<T>(a) / b; }

CU2CL_CONSTEXPR bool operator==(complex<T> a, complex<T> b) { return a.re == b.re && a.im == b.im; }
CU2CL_CONSTEXPR bool operator==(complex<T> a, T b) { return a.re == b && a.im == 0; }
CU2CL_CONSTEXPR bool operator==(T a, complex<T> b) { return a == b.re && b.im == 0; }
CU2CL_CONSTEXPR bool operator!=(complex<T> a, complex<T> b) { return a.re != b.re || a.im != b.im; }
CU2CL_CONSTEXPR bool operator!=(complex<T> a, T b) { return a.re != b || a.im != 0; }
CU2CL_CONSTEXPR bool operator!=(T a, complex<T> b) { return a != b.re || b.im != 0; }

CU2CL_CONSTEXPR T real(complex<T> z) { return z.re; }
CU2CL_CONSTEXPR T imag(complex<T> z) { return z.im; }
CU2CL_CONSTEXPR T norm(complex<T> z) { return z.re * z.re + z.im * z.im; }
CU2CL_CONSTEXPR complex<T> conj(complex<T> z) { return complex<T>(z.re, -z.im); }
CU2CL_INLINE T abs(complex<T> z) { return ::std::hypot(z.re, z.im); }
CU2CL_INLINE T arg(complex<T> z) { return ::std::atan2(z.im, z.re); }
CU2CL_INLINE complex<T> polar(T length, T angle) {
    return complex<T>(length * ::std::cos(angle), length * ::std::sin(angle));
}
CU2CL_INLINE complex<T> polar(T length) { return complex<T>(length); }
CU2CL_INLINE complex<T> proj(complex<T> z) {
    if (!::std::isinf(z.re) && !::std::isinf(z.im)) return z;
    return complex<T>(T(INFINITY), ::std::copysign(T(0), z.im));
}
CU2CL_INLINE complex<T> exp(complex<T> z) {
    T length = ::std::exp(z.re);
    if (z.im == 0) return complex<T>(length, z.im);
    return complex<T>(length * ::std::cos(z.im), length * ::std::sin(z.im));
}
CU2CL_INLINE complex<T> log(complex<T> z) {
    return complex<T>(::std::log(::std::hypot(z.re, z.im)), ::std::atan2(z.im, z.re));
}
CU2CL_INLINE complex<T> log10(complex<T> z) { return log(z) / ::std::log(T(10)); }
CU2CL_INLINE complex<T> sqrt(complex<T> z) {
    if (z.re == 0 && z.im == 0) return complex<T>(0, z.im);
    if (::std::isinf(z.im)) return complex<T>(::std::fabs(z.im), z.im);
    T larger = ::std::sqrt(::std::fabs(z.re) / 2 + ::std::hypot(z.re / 2, z.im / 2));
    T smaller = ::std::fabs(z.im) / (2 * larger);
    if (z.re >= 0) return complex<T>(larger, ::std::copysign(smaller, z.im));
    return complex<T>(smaller, ::std::copysign(larger, z.im));
}
CU2CL_INLINE complex<T> sinh(complex<T> z) {
    return complex<T>(::std::sinh(z.re) * ::std::cos(z.im),
                      ::std::cosh(z.re) * ::std::sin(z.im));
}
CU2CL_INLINE complex<T> cosh(complex<T> z) {
    return complex<T>(::std::cosh(z.re) * ::std::cos(z.im),
                      ::std::sinh(z.re) * ::std::sin(z.im));
}
CU2CL_INLINE complex<T> tanh(complex<T> z) {
    if (::std::fabs(z.re) > 40) return complex<T>(::std::copysign(T(1), z.re), 0);
    T s = ::std::sinh(z.re), c = ::std::cos(z.im);
    return complex<T>(s * ::std::cosh(z.re), c * ::std::sin(z.im)) / (s * s + c * c);
}
CU2CL_INLINE complex<T> sin(complex<T> z) {
    complex<T> turned = sinh(complex<T>(-z.im, z.re));
    return complex<T>(turned.im, -turned.re);
}
CU2CL_INLINE complex<T> tan(complex<T> z) {
    complex<T> turned = tanh(complex<T>(-z.im, z.re));
    return complex<T>(turned.im, -turned.re);
}
CU2CL_INLINE complex<T> cos(complex<T> z) { return cosh(complex<T>(-z.im, z.re)); }
CU2CL_INLINE complex<T> pow(complex<T> a, complex<T> b) {
    return a == T(0) ? complex<T>(b == T(0)) : exp(b * log(a));
}
CU2CL_INLINE complex<T> pow(complex<T> a, T b) { return pow(a, complex<T>(b)); }
CU2CL_INLINE complex<T> pow(T a, complex<T> b) { return pow(complex<T>(a), b); }
CU2CL_INLINE complex<T> pow(complex<T> z, int n) {
    complex<T> product(1);
    for (unsigned rest = n < 0 ? -(unsigned)n : n; rest; rest /= 2, z = z * z)
        if (rest % 2) product = product * z;
    return n < 0 ? T(1) / product : product;
}

// Mixed and real arguments.
#define CU2CL_COMMON cu2cl_complex_detail::common<T, U>
#define CU2CL_MIXED template <class T, class U> CU2CL_SIDES inline CU2CL_COMMON
CU2CL_MIXED pow(complex<T> a, complex<U> b) { return pow(CU2CL_COMMON(a), CU2CL_COMMON(b)); }
CU2CL_MIXED pow(complex<T> a, U b) { return pow(CU2CL_COMMON(a), CU2CL_COMMON(b)); }
CU2CL_MIXED pow(T a, complex<U> b) { return pow(CU2CL_COMMON(a), CU2CL_COMMON(b)); }
CU2CL_CONSTEXPR cu2cl_complex_detail::promoted<T> real(T x) { return x; }
CU2CL_CONSTEXPR cu2cl_complex_detail::promoted<T> imag(T) { return 0; }
CU2CL_CONSTEXPR cu2cl_complex_detail::promoted<T> norm(T x) { return real(x) * real(x); }
CU2CL_INLINE cu2cl_complex_detail::promoted<T> arg(T x) { return ::std::atan2(imag(x), real(x)); }
CU2CL_INLINE complex<cu2cl_complex_detail::promoted<T>> conj(T x) { return real(x); }

#undef CU2CL_MIXED
#undef CU2CL_COMMON
#undef CU2CL_CONSTEXPR
#undef CU2CL_INLINE
#undef CU2CL_FROM
