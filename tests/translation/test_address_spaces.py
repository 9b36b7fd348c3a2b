"""Pointers get the right space, or a tag where only the running program knows it."""

T = range(8)


def test_a_helper_is_cloned_for_each_space_and_keeps_its_name_when_alone(kernel):
    text = kernel.translate(
        """
        __device__ int first(const int *p) { return p[0]; }
        __device__ int second(const int *p) { return p[1]; }
        """,
        "__shared__ int s[2]; out[t] = first(in) + first(s) + second(s);",
    ).text("main.cl")
    assert "int first_global(__global const int *p)" in text
    assert "int first_local(__local const int *p)" in text
    assert "int second(__local const int *p)" in text
    assert "cu2cl_ptr" not in text


def test_one_declaration_of_pointers_into_different_spaces(kernel):
    body = """
        __shared__ int s[8];
        int mine[2] = {t, 7}, *g = in, *l = s, n = 2, *p = mine;
        l[t] = g[t] * n;
        for (int *a = l + t, *b = p, k = 0; k < 2; k++) out[t] += *a + b[k];
    """
    assert kernel.run("", body) == [4 * (3 * t + 1) + t + 7 for t in T]


def test_pointer_typedefs_rows_and_array_parameters(kernel):
    code = """
        typedef int *Cursor;
        typedef int Row[4];
        using Rows = int (*)[4];
        __device__ int at(Cursor c, int i) { return c[i]; }
        __device__ int (*as_rows(int *p))[4] { return (Rows)p; }
        __device__ int corner(int m[][4], Row r) {
            auto p = r;
            return m[1][3] + *(p + 1) + sizeof(r);
        }
    """
    body = """
        __shared__ Row tile[2];
        tile[t / 4][t % 4] = t;
        __syncthreads();
        Cursor a = in, b = tile[1];
        Rows rows = as_rows(in);
        out[t] = at(a, t) + at(b, 1) + corner(tile, rows[1]) + corner(rows, tile[0]);
    """
    assert kernel.run(code, body) == [3 * t + 1 + 5 + (7 + 16 + 8) + (22 + 1 + 8) for t in T]


def test_every_operation_through_a_tagged_pointer(kernel):
    code = "struct Item { char tag; int pair[2]; float2 v; struct { int a; } in; };"
    body = """
        __shared__ Item shared[8];
        Item own = {};
        Item *p = t % 3 == 0 ? (Item *)(in + 64) + t : t % 3 == 1 ? &shared[t] : &own;
        *p = Item{'a', {1, 2}, {0.5f, 4}};
        p->pair[1] += 10;
        (*p).v.y *= 1.5;
        int *q = p->pair;
        int old = (*q++)++;
        ++*q;
        p->in.a = 0;
        Item copy = *p;
        out[t] = copy.pair[0] * 1000 + copy.pair[1] * 10 + old + (q - p->pair) * 10000;
        out[t] += (long long)copy.v.y * 100000 + (q != NULL) * 1000000;
        out[t] += sizeof *p * 10000000 + p->in.a;
    """
    assert kernel.run(code, body) == [321612131] * 8


def test_atomics_and_maths_through_a_tagged_pointer(kernel):
    body = """
        __shared__ int total;
        __shared__ float whole[8];
        if (t == 0) total = 100;
        __syncthreads();
        atomicAdd(t % 2 ? &total : in, t);
        float own, *part = t % 2 ? whole + t : &own;
        float fraction = modff(t + 0.5f, part);
        __syncthreads();
        out[t] = total * 1000 + in[0] * 10 + (int)(*part * fraction * 2);
    """
    assert kernel.run("", body) == [116000 + 130 + t for t in T]


def test_a_struct_may_point_into_shared_memory_here_and_global_memory_there(kernel):
    code = """
        struct View { int *data; int size; };
        __device__ int last(View v) { return v.data[v.size - 1]; }
    """
    body = """
        __shared__ int s[8];
        s[t] = 100 * t;
        __syncthreads();
        View near = {s, t + 1}, far;
        far.data = in; far.size = 2;
        out[t] = last(near) + last(far);
    """
    assert kernel.run(code, body) == [100 * t + 4 for t in T]


def test_a_shared_pointer_survives_a_trip_through_an_integer(kernel):
    body = """
        __shared__ __align__(16) int s[12];
        uintptr_t bits = (uintptr_t)(s + 1);
        int *aligned = (int *)((bits + 15) & ~(uintptr_t)15);
        int *next = (int *)((size_t)aligned + 4 * t);
        *next = t * t;
        __syncthreads();
        out[t] = s[4 + 7 - t];
    """
    assert kernel.run("", body) == [(7 - t) ** 2 for t in T]


def test_null_pointers_and_out_parameters(kernel):
    code = """
        __device__ void pick(int **result, int *from) { *result = from + 1; }
        __device__ int or_else(const int *p, int fallback) { return p ? *p : fallback; }
    """
    body = """
        __shared__ int s[9];
        __shared__ int *kept;
        s[t + 1] = 50 + t;
        int *p = nullptr, *maybe = NULL;
        pick(&p, s + t);
        if (t == 0) kept = s + 2;
        if (t % 2) maybe = p;
        __syncthreads();
        const int *any = t < 4 ? maybe : in;
        out[t] = or_else(maybe, -1) + or_else(NULL, 1000) + *kept * 10000;
        out[t] += or_else(any, 7) * 1000000;
    """
    maybe = [50 + t if t % 2 else None for t in T]
    anywhere = [(maybe[t] or 7) if t < 4 else 1 for t in T]
    assert kernel.run(code, body) == [(maybe[t] or -1) + 511000 + anywhere[t] * 10**6 for t in T]


def test_strings_and_constant_tables(kernel):
    code = """
        const int primes[] = {2, 3, 5, 7};
        constexpr int Count = sizeof primes / sizeof *primes;
        __device__ int length(const char *s) { int n = 0; while (*s++) n++; return n; }
    """
    body = """
        char own[8] = "ab";
        int sized[Count] = {primes[1]};
        out[t] = length(t % 2 ? "four" : own) + 10 * length("three") + 100 * sized[0] * Count;
    """
    assert kernel.run(code, body) == [1250 + (4 if t % 2 else 2) for t in T]


def test_a_kernel_parameter_may_be_redirected_to_shared_memory(kernel):
    body = """
        __shared__ int s[8];
        s[t] = -t;
        if (t > 3) in = s;
        out[t] = in[t];
    """
    assert kernel.run("", body) == [-t if t > 3 else 3 * t + 1 for t in T]


def test_memcpy_and_memset_between_spaces(kernel):
    code = "__device__ void copy(int *to, const int *from) { memcpy(to, from, 8); }"
    body = """
        int own[3];
        memset(own, 0, sizeof own);
        copy(own, in + t);
        out[t] = own[0] + 100 * own[1] + own[2];
    """
    assert kernel.run(code, body) == [3 * t + 1 + 100 * (3 * t + 4) for t in T]


def test_addresses_of_vector_elements(kernel):
    code = "__device__ void twice(float &x) { x *= 2; }"
    body = """
        float4 v = {1, 2, 3};
        int2 *cells = (int2 *)(in + 1 + 1);
        twice(v.z);
        float *y = &v.y;
        atomicAdd(&cells->y, 1);
        __syncthreads();
        out[t] = (int)(v.z * 100 + *y * 10 + v.w) + 1000 * cells[0].y;
    """
    assert kernel.run(code, body) == [18620] * 8


def test_pointers_that_reach_a_tag_by_unusual_ways(kernel):
    code = "__device__ int table[8] = {50, 51};"
    body = """
        __shared__ int s[8];
        s[t] = t;
        __syncthreads();
        int *cells[2] = {s}, *either = t < 4 ? cells[t % 2] : in;
        size_t base = (size_t)s;
        int *moved = (int *)(base + ((size_t)(in + t) - (size_t)in));
        out[t] = !either + 10 * *moved + 100 * (t % 2 ? table : s)[1];
    """
    assert kernel.run(code, body) == [(t in (1, 3)) + 10 * t + (5100 if t % 2 else 100) for t in T]
