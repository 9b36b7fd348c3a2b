// SPDX-License-Identifier: 0BSD
// host_vector, device_vector and universal_vector: one class, whose allocator's pointer tells where
// the elements are. Those on the device are moved as bytes, and are not destroyed.
#ifndef CU2CL_THRUST_VECTORS_H
#define CU2CL_THRUST_VECTORS_H
#pragma GCC system_header

#include "cu2cl_thrust_copy.h"
#include "cu2cl_thrust_iterators.h"
#include "cu2cl_thrust_searches.h"

namespace thrust {
namespace detail {

template <class Given> struct ToConst;
template <class T> struct ToConst<T *> { typedef const T *type; };
template <class T> struct ToConst<device_ptr<T>> { typedef device_ptr<const T> type; };
template <class T, class System> struct ToConst<DirectPointer<T, System>> {
    typedef DirectPointer<const T, System> type;
};

template <class Iterator> using IfIterator = EnableIf<!std::is_arithmetic<Iterator>::value>;

template <class T, class Allocator> class vector_base {
public:
    typedef T value_type;
    typedef Allocator allocator_type;
    typedef size_t size_type;
    typedef std::ptrdiff_t difference_type;
    typedef decltype(std::declval<Allocator &>().allocate(1)) pointer;
    typedef typename ToConst<pointer>::type const_pointer;
    typedef normal_iterator<pointer> iterator;
    typedef normal_iterator<const_pointer> const_iterator;
    typedef thrust::reverse_iterator<iterator> reverse_iterator;
    typedef thrust::reverse_iterator<const_iterator> const_reverse_iterator;
    typedef typename iterator::reference reference;
    typedef typename const_iterator::reference const_reference;

    // The others delegate to this one, so that the destructor runs if they throw.
    explicit vector_base(const Allocator &allocator) : allocator_(allocator) {}
    template <class In>
    vector_base(In first, In last, const Allocator &allocator) : vector_base(allocator) {
        append(first, last);
    }
    vector_base(const vector_base &other)
        : vector_base(other.begin(), other.end(), other.allocator_) {}
    vector_base(vector_base &&other) noexcept : vector_base(other.allocator_) { swap(other); }

    ~vector_base() {
        clear();
        if (first_) allocator_.deallocate(pointer(first_), capacity_);
    }

    vector_base &operator=(const vector_base &other) {
        if (this != &other) assign(other.begin(), other.end());
        return *this;
    }
    vector_base &operator=(vector_base &&other) noexcept {
        vector_base(std::move(other)).swap(*this);
        return *this;
    }

    size_t size() const { return size_; }
    size_t capacity() const { return capacity_; }
    size_t max_size() const { return PTRDIFF_MAX / sizeof(T); }
    bool empty() const { return size_ == 0; }
    Allocator get_allocator() const { return allocator_; }

    pointer data() { return pointer(first_); }
    const_pointer data() const { return const_pointer(first_); }
    iterator begin() { return iterator(first_); }
    iterator end() { return iterator(first_ + size_); }
    const_iterator begin() const { return const_iterator(first_); }
    const_iterator end() const { return const_iterator(first_ + size_); }
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    reverse_iterator rbegin() { return reverse_iterator(end()); }
    reverse_iterator rend() { return reverse_iterator(begin()); }
    const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
    const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }
    const_reverse_iterator crbegin() const { return rbegin(); }
    const_reverse_iterator crend() const { return rend(); }

    reference operator[](size_t i) { return begin()[i]; }
    const_reference operator[](size_t i) const { return begin()[i]; }
    reference front() { return *begin(); }
    const_reference front() const { return *begin(); }
    reference back() { return end()[-1]; }
    const_reference back() const { return end()[-1]; }

    void reserve(size_t count) {
        if (count > capacity_) reallocate(count);
    }
    void shrink_to_fit() {
        if (size_ < capacity_) reallocate(size_);
    }
    void clear() { truncate(0); }
    void pop_back() { truncate(size_ - 1); }

    void resize(size_t count) {
        if (count <= size_) return truncate(count);
        grow(count);
        if constexpr (is_on_host) {
            for (; size_ < count; ++size_) new (first_ + size_) T();
        } else if constexpr (std::is_trivially_default_constructible<T>::value) {
            check(cudaMemset(first_ + size_, 0, (count - size_) * sizeof(T)), "filling failed");
            check(cudaStreamSynchronize(0), "filling failed");
            size_ = count;
        } else {
            resize(count, T());
        }
    }

    void resize(size_t count, T value) {
        if (count <= size_) return truncate(count);
        grow(count);
        if constexpr (is_on_host) std::uninitialized_fill_n(first_ + size_, count - size_, value);
        else fill_bytes(first_ + size_, count - size_, value);
        size_ = count;
    }

    void assign(size_t count, T value) {
        clear();
        resize(count, value);
    }

    // The range may lie in this vector, or be computed from it, unless it is a whole array apart.
    template <class In, class = IfIterator<In>> void assign(In first, In last) {
        if constexpr (IsArray<ViewOf<In>>::value) {
            if (uintptr_t(detail::view(first).first) - uintptr_t(first_) >= size_ * sizeof(T)) {
                clear();
                return append(first, last);
            }
        }
        vector_base made(first, last, allocator_);
        if (made.size_ > capacity_) return swap(made);
        clear();
        append(made.first_, made.size_);
    }

    void push_back(T value) {
        grow(size_ + 1);
        if constexpr (is_on_host) new (first_ + size_) T(std::move(value));
        else detail::upload(first_ + size_, value);
        ++size_;
    }

    iterator insert(const_iterator place, T value) { return insert(place, &value, &value + 1); }
    iterator insert(const_iterator place, size_t count, const T &value) {
        vector_base copies(allocator_);
        copies.resize(count, value);
        return splice(place, place, std::move(copies));
    }
    template <class In, class = IfIterator<In>>
    iterator insert(const_iterator place, In first, In last) {
        return splice(place, place, vector_base(first, last, allocator_));
    }

    iterator erase(const_iterator place) { return erase(place, place + 1); }
    iterator erase(const_iterator first, const_iterator last) {
        return splice(first, last, vector_base(allocator_));
    }

    void swap(vector_base &other) noexcept {
        std::swap(allocator_, other.allocator_);
        std::swap(first_, other.first_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

private:
    static constexpr bool is_on_host = IsOnHost<pointer>::value;

    void truncate(size_t count) {
        if constexpr (is_on_host)
            for (size_t i = count; i < size_; ++i) first_[i].~T();
        size_ = count;
    }

    void grow(size_t count) {
        if (count > capacity_) reallocate(count > 2 * capacity_ ? count : 2 * capacity_);
    }

    void reallocate(size_t capacity) {
        vector_base larger(allocator_);
        if (capacity > 0)
            larger.first_ = thrust::raw_pointer_cast(larger.allocator_.allocate(capacity));
        larger.capacity_ = capacity;
        larger.append(first_, size_);
        swap(larger);
    }

    // Moves in elements that are on this vector's side.
    void append(T *first, size_t count) {
        grow(size_ + count);
        if constexpr (is_on_host)
            std::uninitialized_copy_n(std::make_move_iterator(first), count, first_ + size_);
        else OnDevice(0, true).copy_bytes(first_ + size_, first, count * sizeof(T));
        size_ += count;
    }

    template <class In> void append(In first, In last) {
        if constexpr (!Offers<In, std::forward_iterator_tag>::value) {
            const std::vector<ValueOf<In>> all(first, last);
            append(all.begin(), all.end());
        } else {
            const size_t count = thrust::distance(first, last);
            grow(size_ + count);
            if constexpr (is_on_host && !IsOnDevice<In>::value) {
                for (; first != last; ++first, ++size_) new (first_ + size_) T(*first);
            } else {
                if constexpr (IsArrayOf<ViewOf<In>, T>::value)
                    OnDevice(0, true).copy_bytes(first_ + size_, detail::view(first).first,
                                                 count * sizeof(T));
                else thrust::copy(first, last, end());
                size_ += count;
            }
        }
    }

    // Puts `middle` in the place of a range.
    iterator splice(const_iterator first, const_iterator last, vector_base middle) {
        const size_t before = first - cbegin();
        middle.append(first_ + (last - cbegin()), cend() - last);
        truncate(before);
        append(middle.first_, middle.size_);
        return begin() + before;
    }

    // Doubles what is filled with each copy. It needs no kernel, so it works in a .cpp file too.
    static void fill_bytes(T *first, size_t count, const T &value) {
        const size_t seeded = (std::min)(count, 1 + 65536 / sizeof(T));
        const OnDevice on(0, false);
        on.copy_bytes(first, HostArray<T>(seeded, Repeated<T>{value}).view().first,
                      seeded * sizeof(T), true);
        for (size_t done = seeded; done < count; done *= 2)
            on.copy_bytes(first + done, first, (std::min)(done, count - done) * sizeof(T),
                          2 * done >= count);
    }

    Allocator allocator_;
    T *first_ = nullptr;
    size_t size_ = 0, capacity_ = 0;
};

template <class Left, class Right> bool have_equal_elements(const Left &a, const Right &b) {
    typedef decltype(a.begin()) First;
    typedef decltype(b.begin()) Second;
    if (a.size() != b.size()) return false;
    if constexpr (!Crosses<First, Second>::value) {
        return thrust::equal(a.begin(), a.end(), b.begin());
    } else if constexpr (IsOnDevice<First>::value) {
        typedef typename Left::value_type T;
        const vector_base<T, std::allocator<T>> fetched(a.begin(), a.end(), {});
        return detail::have_equal_elements(fetched, b);
    } else {
        return detail::have_equal_elements(b, a);
    }
}

#define CU2CL_THRUST_EQUALITY(Left, Right)                                   \
    template <class... Lefts, class... Rights>                               \
    bool operator==(const Left<Lefts...> &a, const Right<Rights...> &b) {    \
        return detail::have_equal_elements(a, b);                            \
    }                                                                        \
    template <class... Lefts, class... Rights>                               \
    bool operator!=(const Left<Lefts...> &a, const Right<Rights...> &b) {    \
        return !detail::have_equal_elements(a, b);                           \
    }
CU2CL_THRUST_EQUALITY(vector_base, vector_base)
CU2CL_THRUST_EQUALITY(vector_base, std::vector)
CU2CL_THRUST_EQUALITY(std::vector, vector_base)
#undef CU2CL_THRUST_EQUALITY

}  // namespace detail

// The constructors are not inherited, since the translator could not see what those launch.
#define CU2CL_THRUST_VECTOR(name, DefaultAllocator)                                             \
    template <class T, class Allocator = DefaultAllocator<T>>                                   \
    class name : public detail::vector_base<T, Allocator> {                                     \
        typedef detail::vector_base<T, Allocator> Base;                                         \
                                                                                                \
    public:                                                                                     \
        explicit name(const Allocator &allocator) : Base(allocator) {}                          \
        name() : Base(Allocator()) {}                                                           \
        explicit name(size_t count, const Allocator &allocator = Allocator())                   \
            : Base(allocator) {                                                                 \
            this->resize(count);                                                                \
        }                                                                                       \
        name(size_t count, const T &value, const Allocator &allocator = Allocator())            \
            : Base(allocator) {                                                                 \
            this->resize(count, value);                                                         \
        }                                                                                       \
        template <class In, class = detail::IfIterator<In>>                                     \
        name(In first, In last, const Allocator &allocator = Allocator())                       \
            : Base(first, last, allocator) {}                                                   \
        name(std::initializer_list<T> values, const Allocator &allocator = Allocator())         \
            : Base(values.begin(), values.end(), allocator) {}                                  \
        template <class... Others>                                                              \
        name(const detail::vector_base<Others...> &other) : name(other.begin(), other.end()) {} \
        template <class... Others>                                                              \
        name(const std::vector<Others...> &other) : name(other.begin(), other.end()) {}         \
                                                                                                \
        template <class... Others>                                                              \
        name &operator=(const detail::vector_base<Others...> &other) {                          \
            return this->assign(other.begin(), other.end()), *this;                             \
        }                                                                                       \
        template <class... Others> name &operator=(const std::vector<Others...> &other) {       \
            return this->assign(other.begin(), other.end()), *this;                             \
        }                                                                                       \
        name &operator=(std::initializer_list<T> values) {                                      \
            return this->assign(values.begin(), values.end()), *this;                           \
        }                                                                                       \
    };                                                                                          \
    template <class T, class Allocator>                                                         \
    void swap(name<T, Allocator> &a, name<T, Allocator> &b) {                                   \
        a.swap(b);                                                                              \
    }
CU2CL_THRUST_VECTOR(host_vector, std::allocator)
CU2CL_THRUST_VECTOR(device_vector, device_allocator)
CU2CL_THRUST_VECTOR(universal_vector, universal_allocator)
#undef CU2CL_THRUST_VECTOR

}  // namespace thrust

#endif
