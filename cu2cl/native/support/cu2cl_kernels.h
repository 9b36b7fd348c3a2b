// SPDX-License-Identifier: 0BSD
// Launching kernels, and telling the library about the kernels and variables of a .cl file.
#ifndef CU2CL_KERNELS_H
#define CU2CL_KERNELS_H

#include "cu2cl_api.h"
#include "cu2cl_references.h"

#ifdef __cplusplus
#include <initializer_list>
#include <type_traits>

extern "C++" {

// Not public, apart from the member functions that a CU2CL_MODULE block calls.
namespace cu2cl_detail {

struct Kernel;
struct Module;
struct Variable;

// What the embed tool writes for a .cl file.
struct Source {
    const char *path;
    const char *text;
    int fastMath;
};

struct Parameter {
    size_t bytes, alignment;
    bool isPointer;
};

// A pointer to a device function is a number.
template <class Type_> constexpr Parameter describe() {
    return std::is_reference<Type_>::value ||
                   (std::is_pointer<Type_>::value &&
                    !std::is_function<typename std::remove_pointer<Type_>::type>::value)
               ? Parameter{sizeof(void *), alignof(void *), true}
               : Parameter{sizeof(Type_), alignof(Type_), false};
}

// A function's type drops these qualifiers from its parameters.
template <class Type_> struct Bare : std::remove_cv<Type_> {};
template <class Type_> struct Bare<Type_ *__restrict__> { typedef Type_ *type; };
template <class... Types_> struct Stub { typedef void (*Pointer)(typename Bare<Types_>::type...); };

// Where an argument's bytes are. The bytes of a reference are the address that it holds.
template <class Type_> struct Slot {
    const void *object;
    const void *bytes() const { return std::is_reference<Type_>::value ? &object : object; }
};

void enqueue(const void *stub, std::initializer_list<const void *> arguments);
void *managedStorage(const void *initial, size_t bytes);

template <class Pointer_, Pointer_ stub> struct Generated : std::false_type {};

// Compilers instantiate this at the end of the unit, after its CU2CL_INSTANCE lines.
template <class Pointer_, Pointer_ stub> void requireInstance() {
    static_assert(Generated<Pointer_, stub>::value,
                  "this instance of the kernel template is not in the .cl file: translate again "
                  "with --instantiate 'kernel<arguments>'");
}

class KernelEntry {
public:
    explicit KernelEntry(Kernel *kernel) : kernel_(kernel) {}

    // Hidden parameters, which follow the kernel's own in this order.
    KernelEntry withVariables(std::initializer_list<const char *> names);
    KernelEntry withDynamicShared();
    KernelEntry withHeap();
    KernelEntry withLog();
    KernelEntry withWarps();

    KernelEntry withIndirectAccess();     // it follows pointers that are not its arguments
    KernelEntry withPackedArguments();    // arguments and variables arrive in one __global struct
    KernelEntry withWholeGrid();          // its blocks may wait for each other
    KernelEntry withIndependentBlocks();  // they never do, even in a cooperative launch
    KernelEntry withDoubles();
    KernelEntry withLongAtomics();
    KernelEntry withMaxThreads(int threads);

    // For devices without SVM: the offsets at which a parameter may hold addresses, and what keeps
    // the kernel from running there.
    KernelEntry withPointersIn(size_t parameter, std::initializer_list<size_t> offsets);
    KernelEntry withStoredPointer(const char *which);

    KernelEntry onlyOnNvidia(const char *reason);   // it has inline PTX, and fails elsewhere
    KernelEntry notTranslated(const char *reason);  // launching it ends the program

private:
    Kernel *kernel_;
};

class VariableEntry {
public:
    explicit VariableEntry(Variable *variable) : variable_(variable) {}

    // Its initial value holds addresses of other variables, to be replaced by the device's.
    VariableEntry withAddresses();

private:
    Variable *variable_;
};

class ModuleEntry {
public:
    explicit ModuleEntry(const Source &source);
    ModuleEntry();  // of a source whose variables are not in its CU2CL_MODULE block

    // Adds the variables of a CU2CL_VARIABLES block, with `prefix` ahead of each one's name.
    void link(void (*variables)(ModuleEntry), const char *prefix = "") const;

    // `name` is the kernel's name in the .cl file. Give Signature_ to choose among overloads.
    template <class Signature_> KernelEntry addKernel(const char *name, Signature_ *stub) {
        return addStub(name, stub);
    }

    // A __device__ or __constant__ variable. The host's copy gives the initial value.
    template <class Type_> VariableEntry addVariable(const char *name, Type_ &variable) {
        return add(name, (const void *)__builtin_addressof(variable), sizeof variable, false);
    }

    // A __managed__ variable, by the object that was given to cu2clManaged.
    template <class Type_> VariableEntry addManaged(const char *name, Type_ &initial) {
        return add(name, (const void *)__builtin_addressof(initial), sizeof initial, true);
    }

    // A texture or surface reference. Kernels receive it as a variable that holds a handle.
    template <class Texel_, int shape_, cu2clTextureReadMode readMode_>
    void addReference(const char *name, const cu2clTexture<Texel_, shape_, readMode_> &fields) {
        addTexture(name, fields, readMode_);
    }
    void addReference(const char *name, const cu2clSurfaceReference &fields);

private:
    void addTexture(const char *name, const cu2clTextureReference &fields, cu2clTextureReadMode);

    template <class... Types_> KernelEntry addStub(const char *name, void (*stub)(Types_...)) {
        return add(name, (const void *)stub, {describe<Types_>()...});
    }

    KernelEntry add(const char *name, const void *stub, std::initializer_list<Parameter> list);
    VariableEntry add(const char *name, const void *address, size_t bytes, bool managed);

    Module *module_;
    const char *prefix_ = "";
};

}  // namespace cu2cl_detail

// Configures this thread's next call of a kernel stub: `cu2clLaunch(grid, block), scale(x, n);`
void cu2clLaunch(dim3 grid, dim3 block, size_t sharedMem = 0, cu2clStream_t stream = 0);

// The body of a stub: `void scale(float *x, int n) { cu2clEnqueue(scale, x, n); }`
template <class... Types_>
void cu2clEnqueue(typename cu2cl_detail::Stub<Types_...>::Pointer stub,
                  const Types_ &...arguments) {
    cu2cl_detail::enqueue((const void *)stub, {(const void *)__builtin_addressof(arguments)...});
}

// The same for a stub that takes a reference, which the arguments' types alone do not show.
template <class... Types_, class... Arguments_>
typename std::enable_if<!std::is_same<void(Types_...),
                                      void(typename std::decay<Types_>::type...)>::value>::type
cu2clEnqueue(void (*stub)(Types_...), Arguments_ &...arguments) {
    cu2cl_detail::enqueue(
        (const void *)stub,
        {cu2cl_detail::Slot<Types_>{(const void *)__builtin_addressof(arguments)}.bytes()...});
}

// Storage for a __managed__ variable: `auto &limit = cu2clManaged(limit_initial);`
template <class Type_> Type_ &cu2clManaged(Type_ &initial) {
    const void *address = (const void *)__builtin_addressof(initial);
    return *static_cast<Type_ *>(cu2cl_detail::managedStorage(address, sizeof initial));
}

}  // extern "C++"

// A template's stub requires its instance to be listed, as those in the .cl file are.
#define CU2CL_REQUIRE_INSTANCE(...) \
    cu2cl_detail::requireInstance<decltype(&__VA_ARGS__), &__VA_ARGS__>()
#define CU2CL_INSTANCE(...) \
    template <> \
    struct cu2cl_detail::Generated<decltype(&__VA_ARGS__), &__VA_ARGS__> : std::true_type {}

// Opens a block that describes the embedded source `symbol` through `cu2cl_module`. The priority
// runs it ahead of the program's static constructors, which may launch kernels.
#define CU2CL_MODULE(symbol) \
    extern "C" const cu2cl_detail::Source symbol; \
    static void cu2cl_describe_##symbol(cu2cl_detail::ModuleEntry); \
    __attribute__((constructor(101))) static void cu2cl_register_##symbol() { \
        cu2cl_describe_##symbol(cu2cl_detail::ModuleEntry(symbol)); \
    } \
    static void cu2cl_describe_##symbol( \
        __attribute__((unused)) cu2cl_detail::ModuleEntry cu2cl_module)

// On what other sources may use. A shared library keeps to its own, whatever else has that name.
#define CU2CL_LINKED __attribute__((visibility("protected")))

// Opens a block for device variables that the kernels of other sources may use. A module that
// needs them says CU2CL_LINK(name), which also brings this source in from a static library.
#define CU2CL_VARIABLES(name) \
    CU2CL_LINKED void name(cu2cl_detail::ModuleEntry); \
    __attribute__((constructor(101))) static void cu2cl_register_##name() { \
        name(cu2cl_detail::ModuleEntry()); \
    } \
    void name(cu2cl_detail::ModuleEntry cu2cl_module)
#define CU2CL_LINK_AS(name, prefix) \
    void name(cu2cl_detail::ModuleEntry); \
    cu2cl_module.link(name, prefix)
#define CU2CL_LINK(name) CU2CL_LINK_AS(name, "")

#endif

#endif
