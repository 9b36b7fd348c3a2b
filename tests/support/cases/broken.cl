#include "cu2cl/log.cl"

__kernel void broken(void) { no_such_name = 1; }
