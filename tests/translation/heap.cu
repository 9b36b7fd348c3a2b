// malloc, new and delete in kernels. Each line of output names what it checks.
#include <cstdint>
#include <cstdio>
#include <new>

__device__ long long trail;  // a digit for each constructor and destructor
__device__ void mark(int digit) { trail = trail * 10 + digit; }
__device__ void show(const char *what, long long value) {
    printf("%s: %lld, trail %lld\n", what, value, trail);
    trail = 0;
}

struct Counted {
    int id;
    __device__ Counted(int id = 3) : id(id) { mark(1); }
    __device__ ~Counted() { mark(id); }
};
struct Plain { int a; float b; };
struct Front { int front; };
struct Joined : Front, Plain {};
struct alignas(256) Wide { int a = 7; };
struct Own { int a, *at; __device__ Own(int a) : a(a), at(&this->a) {} };
template <int N> struct Fixed { int a[N]; };
typedef int Row[4];

struct Shape {
    __device__ virtual ~Shape() { mark(9); }
    __device__ virtual int area() const = 0;
};
struct Named {
    int name = 4;
    __device__ virtual ~Named() { mark(8); }
};
struct Square : Named, Shape {
    int *side;
    __device__ Square(int n) : side(new int(n)) {}
    __device__ ~Square() { delete side, mark(7); }
    __device__ int area() const override { return *side * *side; }
};
struct Pooled : Shape {
    __device__ static void *operator new(size_t bytes) { return mark(5), malloc(bytes); }
    __device__ static void operator delete(void *p, size_t bytes) { mark(bytes / 8), free(p); }
    __device__ int area() const override { return 2; }
};
struct Link {
    Link *next;
    __device__ ~Link() { mark(2); delete next; }
};

template <class T> __device__ T *several(int n) { return new T[n](); }
template <class T, class> struct Same { typedef T type; };
template <class T> struct Holder {
    T *all, (*pairs)[2], *more;
    __device__ Holder(int n, void *room) : all(new T[n]) {
        T *placed = new (room) T[n], *last = placed + 1;
        pairs = new T[n - 2] [2];
        more = n ? (T *)last : ::new T[n];
        Fixed<sizeof(T)> *one = new Fixed<sizeof(T)>, *two = new Fixed<sizeof(T)>[2];
        int *row = new Row, *again = new typename Same<Row, T>::type;
        delete one, delete[] two, delete[] row, delete[] again, delete new T;
    }
    __device__ ~Holder() { delete[] all, delete[] pairs; }
};

__global__ void forms(int n) {
    int *dirty = (int *)memset(malloc(1 << 17), 0xff, 1 << 17);
    free(dirty), free(nullptr), free(malloc(1 << 17));
    int *a = new int(4), *b = new int(), *c = new int[n]{1, 2}, *d = several<int>(n);
    show("numbers", *a * 10000 + *b * 1000 + c[1] * 100 + c[n - 1] * 10 + d[n - 1]);
    delete a, delete b, delete[] c, delete[] d;
    const Counted *one = new Counted(Counted(4).id + 1);
    delete one;
    show("object", 0);
    Counted *many = new Counted[n++], *none = nullptr;
    many[0].id = 4;
    delete[] many, delete[] none, delete none;
    show("array", n--);
    delete[] new Counted[n]{5, Counted(6)};
    delete[] new Counted[0];
    delete[] new Counted[1][2];
    show("lists", 0);
    Plain *p = new Plain{1, 2}, *q = new Plain(), *r = new Plain[n]();
    Plain *base = (new Joined);
    base->a = 100, static_cast<Joined *>(base)->front = 0;
    show("structs", p->a * 1000 + (int)p->b * base->a + q->a * 10 + r[2].a);
    delete static_cast<Joined *>(base);
    int **rows = new int *[2], (*grid)[4] = new int[n][4](), *row = new Row;
    Fixed<3> *fixed = new Fixed<3>, *more = new Fixed<3>[n];
    rows[1] = row, row[3] = 1, fixed->a[2] = 2, more[2].a[2] = 3;
    show("shapes", rows[1][3] * 1000 + fixed->a[2] * 100 + more[2].a[2] * 10 + grid[2][3]);
    Wide *wide = new Wide, *wider = new Wide[2];
    show("aligned", ((uintptr_t)wide | (uintptr_t)wider) % 256 + wide->a * 10 + wider[1].a);
    Own *own = new Own(6);
    show("in place", own->at == &own->a ? *own->at : 0);
    __shared__ int room[3];
    Counted *placed = new (room) Counted[n];
    show("placed", placed[2].id * 10 + (new (room) int[n] == room));
    Holder<Counted>(3, room).all[2].id = 4;
    show("templates", Holder<int>(n, room).more - room);
    delete new Link{new Link{new Link{nullptr}}};
    show("chain", 0);
    ::operator delete(::operator new(8));
    delete p, delete q, delete[] r, delete[] rows, delete[] grid, delete[] row, delete fixed;
    delete[] more, delete wide, delete[] wider, delete own;
    void *volatile huge[] = {malloc(size_t(1) << 40), new Plain[n << 20], malloc(-n)};
    show("too much", !huge[0] + !huge[1] + !huge[2]);
}

__global__ void make(Shape **shapes) { shapes[0] = new Square(5), shapes[1] = new Pooled; }
__global__ void use(Shape *shape) { show("area", shape->area()); }
__global__ void drop(Shape **shapes) {
    delete shapes[0], delete shapes[1];
    show("virtual", 0);
}

// Blocks that overlapped would spoil each other's bytes.
constexpr int threads = 4096, heapBytes = 1 << 20;
__device__ int spoilt, missing;
__device__ unsigned char *held[threads];

__device__ int sizeFor(int t, int round) { return 1 + (t * 37 + round * 101) % (t % 64 ? 90 : 3000); }

__global__ void churn(int round, bool isLast) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    int slot = (t + round * 1000) % threads;  // another thread allocated it
    for (int i = 0; held[slot] && i < sizeFor(slot, round - 1); i++)
        if (held[slot][i] != slot % 251) atomicAdd(&spoilt, 1);
    free(held[slot]);
    __syncthreads();
    unsigned char *bytes = isLast ? nullptr : (unsigned char *)malloc(sizeFor(slot, round));
    if (!isLast && (!bytes || (uintptr_t)bytes % 16)) atomicAdd(&missing, 1);
    if (bytes) memset(bytes, slot % 251, sizeFor(slot, round));
    held[slot] = bytes;
}

__global__ void exhaust() {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (!(held[t] = new unsigned char[1000])) atomicAdd(&missing, 1);
}

__global__ void empty() {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    delete[] held[t];
    held[t] = nullptr;
}

__global__ void report() {
    show("spoilt", spoilt), show("missing", missing);
    spoilt = missing = 0;
}

__global__ void full() { show("full", missing > threads - 1050 && missing < threads - 900); }

// Everything so far has been freed, and a few small blocks must not divide what is left.
__global__ void large() {
    for (int i = 0; i < 100; i++) free(malloc(9000)), held[i] = new unsigned char;
    show("large", (held[100] = (unsigned char *)malloc(heapBytes / 4 * 3)) != nullptr);
}

int main() {
    size_t limit;
    cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize);
    printf("limit %zu, set %d\n", limit, cudaDeviceSetLimit(cudaLimitMallocHeapSize, heapBytes));
    forms<<<1, 1>>>(3);
    Shape **shapes, *first;
    cudaMalloc(&shapes, 2 * sizeof *shapes);
    make<<<1, 1>>>(shapes);
    cudaMemcpy(&first, shapes, sizeof first, cudaMemcpyDeviceToHost);
    use<<<1, 1>>>(first);
    drop<<<1, 1>>>(shapes);
    for (int round = 1; round <= 20; round++) churn<<<threads / 64, 64>>>(round, round == 20);
    report<<<1, 1>>>();
    exhaust<<<threads / 64, 64>>>();
    full<<<1, 1>>>();
    empty<<<threads / 64, 64>>>();
    large<<<1, 1>>>();
    large<<<1, 1>>>();
    cudaDeviceSynchronize();
    printf("set in use %d\n", cudaDeviceSetLimit(cudaLimitMallocHeapSize, heapBytes));
    cudaDeviceReset();
    large<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
