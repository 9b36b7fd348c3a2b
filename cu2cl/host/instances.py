"""Makes it a build error to launch an instance of a kernel template that the .cl file lacks."""

from collections.abc import Iterable

from cu2cl.tree.program import Function, Item, Program, Role

LISTING = "CU2CL_INSTANCE"


def requirement(program: Program, kernel: Item) -> str:
    """The statement for a stub. Where not every instance can be listed, launching finds out."""
    own = [function for function in program.functions.values() if function.item is kernel]
    namesakes = {i.key for i in program.items if i.name == kernel.name and i.is_template}
    has_errors = any(item.failure for item in program.items if item.role is Role.KERNEL)
    is_unsure = has_errors or program.diagnostics or len(namesakes) > 1
    if is_unsure or not kernel.names_instance or any(f.is_overloaded for f in own if f.is_kernel):
        return ""
    if not all(function.is_nameable for function in own if function.is_kernel):
        return ""
    return f"CU2CL_REQUIRE_INSTANCE({kernel.reference});"


def listings(kernels: Iterable[Function]) -> list[str]:
    return [
        f"{LISTING}({function.reference});"
        for function in kernels
        if function.item.names_instance and not function.is_overloaded
    ]
