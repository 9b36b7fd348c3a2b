"""The calling convention: how a kernel's arguments get from the host to its body."""

from collections.abc import Iterable

from cu2cl.device.context import Instance, Scope
from cu2cl.device.failures import short_place
from cu2cl.device.places import changed_locals
from cu2cl.device.pointers.stored_pointers import KernelPointers
from cu2cl.device.writing.capabilities import needs_doubles, needs_long_atomics
from cu2cl.device.writing.heads import Signature
from cu2cl.device.writing.hidden import DYNAMIC_SHARED, GRID, HEAP, LOG, WARPS, HiddenVariables
from cu2cl.device.writing.ptx import needs_nvidia
from cu2cl.rules.model import Effect
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.translation import Argument, Kernel, Passing
from cu2cl.tree.nodes import ACCESSES, Kind, Node, Storage, is_null
from cu2cl.tree.program import parameter_name, records_in
from cu2cl.tree.types import Category, Type, without_folders

_LEAST_PARAMETER_SPACE = 1024  # bytes that every OpenCL device offers
_BLOB_ALIGNMENT = 8


def kernel_signature(
    scope: Scope, instance: Instance, hidden: HiddenVariables
) -> tuple[Signature, Kernel]:
    parameters = instance.tree.children[:-1]
    own_name = scope.context.lexicon.own_name
    names = [own_name(parameter_name(p, position)) for position, p in enumerate(parameters)]
    variables = hidden.needs.in_device_memory
    signature = Signature(instance.name, is_kernel=True)
    size = sum(max(p.type.size + p.type.alignment - 1, 8) for p in parameters)
    is_packed = (
        size + 8 * (len(variables) + 2 + (HEAP in hidden.needs.services)) > _LEAST_PARAMETER_SPACE
    )
    passings = [_passing(scope, parameter.type) for parameter in parameters]
    entries = [(name, p.type) for name, p in zip(names, parameters, strict=True)]
    entries += [(hidden.name(variable), hidden.pointer_type(variable)) for variable in variables]
    if is_packed:
        _pack(scope, signature, entries)
    else:
        changed = changed_locals(instance.tree)
        for position, (name, type_) in enumerate(entries):
            is_changed = position < len(parameters) and parameters[position].key in changed
            stand_in = _stand_in(scope, signature, name, type_, is_changed=is_changed)
            if position >= len(parameters):
                signature.added.append(
                    written(stand_in or scope.printer.declare(type_, name), Pass.DEVICE_VARIABLE)
                )
            elif stand_in:
                signature.replaced[position] = written(stand_in, Pass.KERNEL_ARGUMENT)
            elif parameters[position].op == "size":
                signature.reprinted.add(position)
    for lines in (signature.preamble, signature.added, signature.prologue):
        lines[:] = [written(line, Pass.KERNEL_ARGUMENT) for line in lines]
    signature.added += hidden.service_parameters()
    if WARPS in hidden.needs.services:
        signature.attribute = written("CU2CL_WITH_WARPS ", Pass.CONVERGENCE)
    if GRID in hidden.needs.services:
        signature.prologue.append(written(f"{GRID};", Pass.GRID))
    nodes = list(scope.context.reachable_nodes(instance))
    pointers = KernelPointers(scope.context, instance)
    return signature, Kernel(
        instance.name,
        instance.function.reference,
        tuple(
            Argument(
                parameter_name(p, position),
                without_folders(p.type.name),
                p.type.size,
                passings[position],
            )
            for position, p in enumerate(parameters)
        ),
        tuple(variable.key for variable in variables),
        dynamic_shared=DYNAMIC_SHARED in hidden.needs.services,
        warps=WARPS in hidden.needs.services,
        heap=HEAP in hidden.needs.services,
        whole_grid=GRID in hidden.needs.services,
        independent_blocks=hidden.needs.has_independent_blocks,
        log=LOG in hidden.needs.services,
        indirect=any(_finds_a_pointer(node) or _samples(scope, node) for node in nodes),
        packed=is_packed,
        doubles=needs_doubles(scope.program, nodes),
        long_atomics=needs_long_atomics(nodes),
        pointers_in=tuple(pointers.offsets_in(p.type) for p in parameters),
        stored_pointer=pointers.stored(),
        needs_nvidia=needs_nvidia(scope.context, instance, nodes) or _stray_warps(scope, instance),
        max_threads=instance.function.max_threads,
    )


def _stray_warps(scope: Scope, kernel: Instance) -> str | None:
    """What a launch is to say, if warp operations would be barriers that some threads miss."""
    context = scope.context
    reached = {instance for instance in context.reachable(kernel) if instance.obstacle}
    if not reached:
        return None
    remark = next(each.obstacle for each in context.instances.values() if each in reached)
    if remark and any(Effect.WARP in context.effects(n) for n in context.reachable_nodes(kernel)):
        finding = context.program.diagnose(remark)
        return f"{short_place(finding)}: {finding.headline}"
    return None


def _passing(scope: Scope, type_: Type) -> Passing:
    if type_.is_pointer:
        return Passing.POINTER
    # OpenCL refuses bool, pointers and size_t in an argument; any 8-byte integer may be a size_t.
    records = (
        r for r in records_in(type_, scope.program.records) if not scope.printer.is_vector(r.type)
    )
    members = [member.type for record in records for member in record.fields]
    is_refused = type_.category is Category.BOOL or any(
        t.pointers() or t.base.category is Category.BOOL or t.base.name.endswith("long")
        for t in members
    )
    # PoCL misplaces a struct that is aligned to more than 8 bytes.
    is_refused |= bool(members) and type_.alignment > _BLOB_ALIGNMENT
    return Passing.BLOB if is_refused else Passing.VALUE


def _stand_in(
    scope: Scope, signature: Signature, name: str, type_: Type, *, is_changed: bool
) -> str:
    """The parameter that takes the place of one that OpenCL refuses, or nothing."""
    declare = scope.printer.declare
    given = f"cu2cl_{name}"
    if type_.is_tagged or len(type_.pointers()) > 1:
        parameter, value = f"__global void *{given}", f"({declare(type_.unqualified)}){given}"
    elif type_.category is Category.BOOL:
        parameter, value = f"uchar {given}", given
    elif _passing(scope, type_) is Passing.BLOB:
        record = declare(type_.unqualified)
        blob = f"cu2cl_{signature.name}_{name}_bytes"
        body = f"struct {{ uchar bytes[sizeof({record})]; }}"
        alignment = min(type_.alignment, _BLOB_ALIGNMENT)
        signature.preamble.append(f"typedef {body} CU2CL_ALIGN({alignment}) {blob};")
        parameter, value = f"{blob} {given}", f"CU2CL_UNPACK({record}, {given})"
    elif is_changed and type_.is_record and not scope.printer.is_vector(type_):
        parameter, value = declare(type_, given), given  # PoCL gives all threads the same copy
    else:
        return ""
    signature.prologue.append(f"{declare(type_, name)} = {value};")
    return parameter


def _pack(scope: Scope, signature: Signature, entries: Iterable[tuple[str, Type]]) -> None:
    """Sends a list that is too long for some devices as one struct in device memory."""
    packed = f"cu2cl_{signature.name}_arguments"
    members = ""
    for name, type_ in entries:
        members += f"    {scope.printer.declare(type_.unqualified, name)};\n"
        signature.prologue.append(
            f"{scope.printer.declare(type_, name)} = cu2cl_arguments->{name};"
        )
    signature.preamble.append(f"typedef struct {{\n{members}}} {packed};")
    signature.added.append(f"__global const {packed} *cu2cl_arguments")
    signature.drops_written = True


def _samples(scope: Scope, node: Node) -> bool:
    """A handle leads to memory as a pointer does."""
    return node.kind is Kind.INTRINSIC and scope.context.rules.samples(node.name)


def _finds_a_pointer(node: Node) -> bool:
    """Whether a node may yield a pointer that was not among the kernel's arguments."""
    if node.kind in (Kind.CAST, Kind.CONVERT) and node.type.is_pointer and not is_null(node):
        source = node.only.type
        return len(source.pointers()) + source.is_array != len(node.type.pointers())
    is_stored = node.kind is Kind.NAME and node.storage is not Storage.AUTOMATIC
    return node.type.is_pointer and (is_stored or node.kind in ACCESSES)
