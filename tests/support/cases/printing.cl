#include "cu2cl/log.cl"

__kernel void formats(__global char *text, __global cu2cl_log_t *cu2cl_log) {
    __local char shared[4];
    char own[3] = {'o', 'w', 'n'};
    shared[0] = 'l';
    shared[1] = 0;
    int i = 0;
    cu2cl_printf("plain 100%%\n");
    cu2cl_printf("%d %u %lld %llx %hhd %c %d\n", -5, 4000000000u, -5000000000L, 1UL << 40,
                 (char)-3, 'x', i == 0);
    cu2cl_printf("%.3e %f %g|%8.2f|%-5d|%05d\n", 1e100, 0.25f, 1.5, 3.14159f, 42, 42);
    cu2cl_printf("%s %s %s %.3s %.*s|%6s|%s\n", text, "constant", shared, own, 2, own, "pad",
                 (__global char *)0);
    int count = cu2cl_printf("%*d|%-*d|%p %y\n", 4, i++, 3, 7, (__global void *)0);
    cu2cl_printf("%d %d\n", count, i);
    cu2cl_printf(text);
    cu2cl_printf("%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d\n", 1, 2, 3, 4,
                 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1,
                 2);
}

__kernel void say(int number, __global cu2cl_log_t *cu2cl_log) {
    cu2cl_printf("device %d\n", number + (int)get_global_id(0));
}

__kernel void expect(int limit, __global cu2cl_log_t *cu2cl_log) {
    if (!cu2cl_assert(get_global_id(0) < limit)) return;
}
