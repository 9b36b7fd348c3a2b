"""Makes it a build error to launch an instance of a kernel template that the .cl file lacks."""

from collections import Counter
from collections.abc import Iterable

from cu2cl.tree.program import Function, Item, Program, Role

LISTING = "CU2CL_INSTANCE"


def requirements(program: Program) -> dict[Item, str]:
    """The statement for each stub. Where not every instance can be listed, launching finds out."""
    kernels = [item for item in program.items if item.role is Role.KERNEL]
    if program.diagnostics or any(kernel.failure for kernel in kernels):
        return {}
    templates = Counter(
        name for name, _ in {(i.name, i.key) for i in program.items if i.is_template}
    )
    instances = (function for function in program.functions.values() if function.is_kernel)
    unlisted = {each.item for each in instances if each.is_overloaded or not each.is_nameable}
    return {
        kernel: f"CU2CL_REQUIRE_INSTANCE({kernel.reference});"
        for kernel in kernels
        if kernel.names_instance and templates[kernel.name] <= 1 and kernel not in unlisted
    }


def listings(kernels: Iterable[Function]) -> list[str]:
    return [
        f"{LISTING}({function.reference});"
        for function in kernels
        if function.item.names_instance and not function.is_overloaded
    ]
