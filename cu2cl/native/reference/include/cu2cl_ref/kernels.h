// SPDX-License-Identifier: 0BSD
// What adapted source calls: launches, the first statement of a kernel, and variables.
//
// `k<<<g, b>>>(x)` becomes `(configure(g, b), k(x))`, so the compiler picks the kernel and converts
// the arguments. Called on the host, a kernel hands them to `enter`. The runtime then calls the
// same function once for each thread.
#pragma once

#include <type_traits>

namespace cu2cl_ref {

extern __thread bool onDevice;

struct Site {
    const char *file;
    int line;
    int serial;  // tells apart the places on one line
    explicit Site(int serial = 0, const char *file = __builtin_FILE(), int line = __builtin_LINE())
        : file(file), line(line), serial(serial) {}
};

[[noreturn]] void unsupported(const char *what, Site site = Site());

struct Signature {
    void (*call)(const void *kernel, void *const *arguments);
    size_t count;
    const size_t *sizes;
};

void configure(dim3 grid, dim3 block, size_t sharedBytes = 0, cudaStream_t stream = 0);
const void *here();  // an address in the caller
void entered(const void *inside, const char *name, unsigned mostThreads, const Signature &,
             const void *const *arguments);

// CUDA copies a parameter's bytes and runs no constructor or destructor on the device. The C++ ABI
// passes a class that has them by address, so each thread gets the address of its own bytes.
template <class Type_> constexpr bool passedByValue() {
    return std::is_trivially_destructible<Type_>::value &&
           std::is_trivially_move_constructible<Type_>::value &&
           std::is_trivially_copy_constructible<Type_>::value ==
               std::is_copy_constructible<Type_>::value;
}

template <class Type_, bool = passedByValue<Type_>()> struct Parameter {
    // A scalar is taken by value, which lets the kernel keep it in a register.
    typedef typename std::conditional<std::is_scalar<Type_>::value, Type_, const Type_ &>::type In;
    typedef Type_ Out;
    static constexpr size_t size = sizeof(Type_);
    void *bytes;
    explicit Parameter(void *bytes) : bytes(bytes) {}
    Type_ &&get() { return static_cast<Type_ &&>(*static_cast<Type_ *>(bytes)); }
};

template <class Type_> struct Parameter<Type_, false> {
    typedef const Type_ &In;
    typedef void *Out;
    static constexpr size_t size = sizeof(Type_);
    alignas(Type_) char copy[sizeof(Type_)];
    explicit Parameter(void *bytes) { __builtin_memcpy(copy, bytes, sizeof copy); }
    void *get() { return copy; }
};

template <class Type_> struct Parameter<Type_ &, true> : Parameter<const volatile void *> {
    struct In {
        const volatile void *address;
        In(Type_ &referent) : address(__builtin_addressof(referent)) {}
    };
    explicit Parameter(void *bytes) : Parameter<const volatile void *>(bytes) {}
};

template <size_t...> struct Indexes {};
template <size_t left, size_t... rest> struct CountTo : CountTo<left - 1, left - 1, rest...> {};
template <size_t... all> struct CountTo<0, all...> { typedef Indexes<all...> Result; };

template <class Type_> struct Unrestricted { typedef Type_ Result; };
template <class Type_> struct Unrestricted<Type_ *__restrict> { typedef Type_ *Result; };
template <class Type_> struct Unrestricted<Type_ &__restrict> { typedef Type_ &Result; };
template <class Type_>
using Plain = typename Unrestricted<typename std::remove_cv<Type_>::type>::Result;

template <class... Types_> struct Kernel {
    template <size_t... index>
    static void spread(const void *kernel, void *const *arguments, Indexes<index...>) {
        typedef void (*Callable)(typename Parameter<Types_>::Out...);
        ((Callable)kernel)(Parameter<Types_>(arguments[index]).get()...);
    }
    static void call(const void *kernel, void *const *arguments) {
        spread(kernel, arguments, typename CountTo<sizeof...(Types_)>::Result());
    }
    __attribute__((noinline)) static void enter(const void *inside, const char *name, unsigned most,
                                                typename Parameter<Types_>::In... values) {
        static const size_t sizes[] = {Parameter<Types_>::size..., 0};
        static const Signature signature = {call, sizeof...(Types_), sizes};
        const void *arguments[] = {(const void *)__builtin_addressof(values)..., nullptr};
        entered(inside, name, most, signature, arguments);
    }
};

constexpr unsigned firstBound(unsigned threads = 1024, unsigned = 0, unsigned = 0) {
    return threads;
}

// A __shared__ variable is thread-local, since a block stays on one thread of the host.
// This gives it new contents if `stamp` shows that the current block has not met it yet.
void renewShared(unsigned long long &stamp, const volatile void *start, size_t bytes);
bool addFileShared(void (*renew)());

void *dynamicShared();
struct DynamicShared {
    template <class Type_> operator Type_ &() const { return *(Type_ *)dynamicShared(); }
};

bool addVariable(const volatile void *start, size_t bytes, bool isManaged,
                 const char *name = nullptr);

// The instances of a variable template become known as the host names them.
template <class Type_> Type_ &added(Type_ &variable) {
    addVariable(__builtin_addressof(variable), sizeof variable, false);
    return variable;
}

}  // namespace cu2cl_ref
