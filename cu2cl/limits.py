"""How large an input may be, where more would take very long. docs/limits.md lists them."""

MOST_NESTING = 4096  # of statements, and of expressions; each `else if` or `+` is a level
MOST_CALL_DEPTH = 2048
MOST_TEMPLATE_INSTANCES = 4096  # of one template, in one source
MOST_VARIANTS = 512  # of one function, by address spaces
SPARE_VARIANTS, VARIANTS_PER_FUNCTION = 4096, 4  # of all the functions of an OpenCL program
MOST_MACRO_TOKENS = 250_000  # that one use expands to
MOST_LOOP_VISITS = 256  # in finding what varies; each loop around a loop can double them
MOST_LOCKSTEP_STEPS = 200_000  # nodes on all paths through a kernel that has shared memory
MOST_OPEN_ACCESSES = 48  # since the last barrier, with which the next one is compared
MOST_WARP_STEPS = 1_000_000  # nodes on all paths through a kernel that has warp operations
