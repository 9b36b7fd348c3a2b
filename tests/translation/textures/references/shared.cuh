// Each source that includes this has a reference of its own.
texture<int> numbers;

#define NUMBER(i) tex1Dfetch(numbers, i)
static __device__ int pair(int i) { return NUMBER(i) * 1000 + NUMBER(i + 1); }

int other(const int *data, int *out);
