// SPDX-License-Identifier: 0BSD
// Pointers that know their system, references through which the host reaches single elements of
// device memory, and allocation.
#ifndef CU2CL_THRUST_MEMORY_H
#define CU2CL_THRUST_MEMORY_H
#pragma GCC system_header

#include "cu2cl_thrust_facade.h"

namespace thrust {

template <class T> class device_ptr;

namespace detail {

// Room for a value that is copied from the device, and may have no default constructor.
template <class T> struct Received {
    T &value() { return *reinterpret_cast<T *>(bytes); }
    alignas(T) unsigned char bytes[sizeof(T)];
};

template <class T> T download(const T *place) {
    Received<T> received;
    detail::check(cudaMemcpy(received.bytes, place, sizeof(T), cudaMemcpyDefault),
                  "reading from the device failed");
    return received.value();
}

template <class T> void upload(T *place, const T &value) {
    detail::check(cudaMemcpy(place, std::addressof(value), sizeof(T), cudaMemcpyDefault),
                  "writing to the device failed");
}

inline void *allocate_bytes(size_t count, size_t each, bool is_managed = false) {
    void *memory = nullptr;
    if (count == 0) return memory;
    if (count > SIZE_MAX / each) throw system::detail::bad_alloc("the size overflows");
    detail::check(is_managed ? cudaMallocManaged(&memory, count * each)
                             : cudaMalloc(&memory, count * each),
                  "allocation failed");
    return memory;
}

template <class Derived, class T, class Reference, class System> class Pointer {
public:
    typedef T element_type;
    typedef typename std::remove_cv<T>::type value_type;
    typedef Reference reference;
    typedef Derived pointer;
    typedef T *raw_pointer;
    typedef Index difference_type;
    typedef Category<System> iterator_category;

    __host__ __device__ explicit Pointer(T *raw) : raw_(raw) {}

    __host__ __device__ T *get() const { return raw_; }
    __host__ __device__ T *operator->() const { return raw_; }
    __host__ __device__ explicit operator bool() const { return raw_ != nullptr; }
    // A vector's iterators are these pointers, where Thrust's have a pointer as their base.
    __host__ __device__ Derived base() const { return Derived(raw_); }

    __host__ __device__ Reference operator*() const { return (*this)[0]; }
    __host__ __device__ Reference operator[](Index i) const {
        if constexpr (std::is_reference<Reference>::value) return raw_[i];
        else return Reference(Derived(raw_ + i));
    }

    __host__ __device__ Derived operator+(Index by) const { return Derived(raw_ + by); }
    __host__ __device__ Derived operator-(Index by) const { return Derived(raw_ - by); }
    __host__ __device__ Derived operator++(int) { return Derived(raw_++); }
    __host__ __device__ Derived operator--(int) { return Derived(raw_--); }
    __host__ __device__ Derived &operator++() { return *this += 1; }
    __host__ __device__ Derived &operator--() { return *this += -1; }
    __host__ __device__ Derived &operator-=(Index by) { return *this += -by; }
    __host__ __device__ Derived &operator+=(Index by) {
        raw_ += by;
        return static_cast<Derived &>(*this);
    }

#define CU2CL_THRUST_WITH_OTHER(Result, op)                                         \
    template <class... Others>                                                      \
    __host__ __device__ Result operator op(const Pointer<Others...> &other) const { \
        return raw_ op other.get();                                                 \
    }
    CU2CL_THRUST_WITH_OTHER(Index, -)
    CU2CL_THRUST_WITH_OTHER(bool, ==)
    CU2CL_THRUST_WITH_OTHER(bool, !=)
    CU2CL_THRUST_WITH_OTHER(bool, <)
    CU2CL_THRUST_WITH_OTHER(bool, >)
    CU2CL_THRUST_WITH_OTHER(bool, <=)
    CU2CL_THRUST_WITH_OTHER(bool, >=)
#undef CU2CL_THRUST_WITH_OTHER
    __host__ __device__ bool operator==(std::nullptr_t) const { return raw_ == nullptr; }
    __host__ __device__ bool operator!=(std::nullptr_t) const { return raw_ != nullptr; }

private:
    T *raw_;
};

template <class Derived, class... Rest>
__host__ __device__ Derived operator+(Index by, const Pointer<Derived, Rest...> &pointer) {
    return pointer + by;
}

template <class... Types> std::ostream &operator<<(std::ostream &out, const Pointer<Types...> &p) {
    return out << static_cast<const void *>(p.get());
}

template <class From, class To> using IfPoints = EnableIf<std::is_convertible<From *, To *>::value>;

// For memory that the host can use directly: its own, and managed memory.
template <class T, class System>
class DirectPointer : public Pointer<DirectPointer<T, System>, T,
                                     typename std::add_lvalue_reference<T>::type, System> {
public:
    __host__ __device__ DirectPointer(std::nullptr_t = nullptr) : DirectPointer::Pointer(nullptr) {}
    template <class Other>
    __host__ __device__ explicit DirectPointer(Other *raw) : DirectPointer::Pointer(raw) {}
    template <class Other, class = IfPoints<Other, T>>
    __host__ __device__ DirectPointer(const DirectPointer<Other, System> &other)
        : DirectPointer::Pointer(other.get()) {}
};

template <class T, class System> struct Viewing<DirectPointer<T, System>> {
    typedef Array<T> type;
    static __host__ __device__ type of(const DirectPointer<T, System> &p) { return {p.get()}; }
};
template <class T> struct Viewing<device_ptr<T>> {
    typedef Array<T> type;
    static __host__ __device__ type of(const device_ptr<T> &p) { return {p.get()}; }
};
template <class T> struct Referred<device_reference<T>> { typedef Decay<T> type; };

template <class Given> struct Normal { typedef Given type; };
template <class T> struct Normal<T *> { typedef DirectPointer<T, host_system_tag> type; };
template <class Given> using normal_iterator = typename Normal<Given>::type;

}  // namespace detail

template <class T> using universal_ptr = detail::DirectPointer<T, device_system_tag>;

template <class T>
class device_ptr
    : public detail::Pointer<device_ptr<T>, T, device_reference<T>, device_system_tag> {
public:
    __host__ __device__ device_ptr() : device_ptr::Pointer(nullptr) {}
    __host__ __device__ device_ptr(std::nullptr_t) : device_ptr::Pointer(nullptr) {}
    template <class Other>
    __host__ __device__ explicit device_ptr(Other *raw)
        : device_ptr::Pointer(static_cast<T *>(raw)) {}
    template <class Other, class = detail::IfPoints<Other, T>>
    __host__ __device__ device_ptr(const device_ptr<Other> &other)
        : device_ptr::Pointer(other.get()) {}
    template <class Other, detail::EnableIf<std::is_void<Other>::value && !std::is_void<T>::value,
                                            int> = 0>
    __host__ __device__ explicit device_ptr(const device_ptr<Other> &other)
        : device_ptr::Pointer(static_cast<T *>(other.get())) {}
};

template <class T> class device_reference {
public:
    typedef typename std::remove_cv<T>::type value_type;
    typedef device_ptr<T> pointer;

    __host__ __device__ explicit device_reference(const pointer &place) : raw_(place.get()) {}
    device_reference(const device_reference &) = default;
    template <class Other, class = detail::IfPoints<Other, T>>
    __host__ __device__ device_reference(const device_reference<Other> &other)
        : raw_((&other).get()) {}

    __host__ __device__ pointer operator&() const { return pointer(raw_); }
    __host__ __device__ operator value_type() const { return read(); }

    __host__ __device__ const device_reference &operator=(const value_type &value) const {
        return write(value), *this;
    }
    __host__ __device__ const device_reference &operator=(const device_reference &other) const {
        return write(other.read()), *this;
    }
    template <class Other>
    __host__ __device__ const device_reference &operator=(
        const device_reference<Other> &other) const {
        return write(static_cast<detail::Decay<Other>>(other)), *this;
    }

#define CU2CL_THRUST_UPDATE(op)                                                              \
    __host__ __device__ const device_reference &operator op(const value_type &other) const { \
        value_type value = read();                                                           \
        value op other;                                                                      \
        return *this = value;                                                                \
    }
    CU2CL_THRUST_UPDATE(+=)
    CU2CL_THRUST_UPDATE(-=)
    CU2CL_THRUST_UPDATE(*=)
    CU2CL_THRUST_UPDATE(/=)
    CU2CL_THRUST_UPDATE(%=)
    CU2CL_THRUST_UPDATE(&=)
    CU2CL_THRUST_UPDATE(|=)
    CU2CL_THRUST_UPDATE(^=)
    CU2CL_THRUST_UPDATE(<<=)
    CU2CL_THRUST_UPDATE(>>=)
#undef CU2CL_THRUST_UPDATE

#define CU2CL_THRUST_STEP(op)                                         \
    __host__ __device__ const device_reference &operator op() const { \
        value_type value = read();                                    \
        return *this = op value;                                      \
    }                                                                 \
    __host__ __device__ value_type operator op(int) const {           \
        value_type before = read(), after = before;                   \
        write(op after);                                              \
        return before;                                                \
    }
    CU2CL_THRUST_STEP(++)
    CU2CL_THRUST_STEP(--)
#undef CU2CL_THRUST_STEP

    __host__ __device__ void swap(device_reference other) const { detail::exchange(*this, other); }

private:
    __host__ __device__ value_type read() const {
        CU2CL_THRUST_BY_SIDE(*raw_, detail::download<value_type>(raw_));
    }
    __host__ __device__ void write(const value_type &value) const {
        CU2CL_THRUST_BY_SIDE((void)(*raw_ = value), detail::upload(raw_, value));
    }

    T *raw_;
};

template <class T> __host__ __device__ void swap(device_reference<T> &&a, device_reference<T> &&b) {
    a.swap(b);
}
template <class T> __host__ __device__ void swap(device_reference<T> &a, device_reference<T> &b) {
    a.swap(b);
}

template <class T, class Char, class Traits>
std::basic_ostream<Char, Traits> &operator<<(std::basic_ostream<Char, Traits> &out,
                                             const device_reference<T> &reference) {
    const detail::Decay<T> value = reference;
    return out << value;
}

template <class T> __host__ __device__ T *raw_pointer_cast(T *raw) { return raw; }
template <class Derived, class T, class... Rest>
__host__ __device__ T *raw_pointer_cast(const detail::Pointer<Derived, T, Rest...> &pointer) {
    return pointer.get();
}

template <class T> __host__ __device__ device_ptr<T> device_pointer_cast(T *raw) {
    return device_ptr<T>(raw);
}
template <class T> __host__ __device__ device_ptr<T> device_pointer_cast(const device_ptr<T> &p) {
    return p;
}

template <class T> __host__ __device__ T &raw_reference_cast(T &reference) { return reference; }
template <class T> __host__ __device__ T &raw_reference_cast(device_reference<T> reference) {
    return *(&reference).get();
}

inline device_ptr<void> device_malloc(size_t bytes) {
    return device_ptr<void>(detail::allocate_bytes(bytes, 1));
}
template <class T> device_ptr<T> device_malloc(size_t count) {
    return device_ptr<T>(detail::allocate_bytes(count, sizeof(T)));
}
inline void device_free(device_ptr<void> memory) {
    detail::check(cudaFree(memory.get()), "freeing device memory failed");
}

#define CU2CL_THRUST_ALLOCATOR(name, Pointer, is_managed)                                        \
    template <class T> struct name {                                                             \
        typedef T value_type;                                                                    \
        typedef Pointer<T> pointer;                                                              \
        typedef Pointer<const T> const_pointer;                                                  \
        typedef typename pointer::reference reference;                                           \
        typedef typename const_pointer::reference const_reference;                               \
        typedef size_t size_type;                                                                \
        typedef std::ptrdiff_t difference_type;                                                  \
        template <class Other> struct rebind { typedef name<Other> other; };                     \
                                                                                                 \
        __host__ __device__ name() {}                                                            \
        template <class Other> __host__ __device__ name(const name<Other> &) {}                  \
        pointer allocate(size_t count) {                                                         \
            void *memory = detail::allocate_bytes(count, sizeof(T), is_managed);                 \
            return pointer(static_cast<T *>(memory));                                            \
        }                                                                                        \
        void deallocate(pointer memory, size_t) { cudaFree(memory.get()); }                      \
        bool operator==(const name &) const { return true; }                                     \
        bool operator!=(const name &) const { return false; }                                    \
    };
CU2CL_THRUST_ALLOCATOR(device_allocator, device_ptr, false)
CU2CL_THRUST_ALLOCATOR(device_malloc_allocator, device_ptr, false)
CU2CL_THRUST_ALLOCATOR(universal_allocator, universal_ptr, true)
#undef CU2CL_THRUST_ALLOCATOR

}  // namespace thrust

#endif
