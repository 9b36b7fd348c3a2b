"""Translates one unit, as far as that can be done without knowing the others."""

from collections.abc import Mapping, Sequence

from cu2cl.device.module import DeviceHalf, translate_device
from cu2cl.frontend.load import load_program
from cu2cl.frontend.parser.opencl import opencl_errors
from cu2cl.halves import DeviceCode, DeviceFile, HostFile, Registration, UnitHalves
from cu2cl.host.calls import traits_of
from cu2cl.host.profiles import profile
from cu2cl.host.registration import (
    kernel_statements,
    variable_names,
    variable_statements,
    with_variable_names,
)
from cu2cl.host.stubs import host_edits
from cu2cl.host.warnings import token_warnings
from cu2cl.project.model import Unit
from cu2cl.rules.model import RuleTable
from cu2cl.text.edits import Edit
from cu2cl.tree.linkage import Surroundings
from cu2cl.tree.program import Program, Remark, Role


def translate_unit(unit: Unit, rules: RuleTable, surroundings: Surroundings) -> UnitHalves:
    """Raises InputError if the unit does not compile. One that imports gets no device half."""
    program = load_program(unit, rules, surroundings)
    remarks = list(token_warnings(program, rules))
    halves = host_half(unit, program, remarks)
    has_device = any(
        item.role is not Role.DATA or item.has_device_variable for item in program.items
    )
    if not has_device or program.interface.imports:
        return halves
    device = device_half(unit, program, rules, remarks)
    halves.diagnostics += device.diagnostics
    names = variable_names(program)
    kernels = [
        (function, with_variable_names(kernel, names)) for function, kernel in device.kernels
    ]
    statements = variable_statements(program)
    if statements or kernels:
        statements += kernel_statements(program, kernels, device.shared_records)
    halves.registration = Registration(unit, statements) if statements else Registration()
    if statements or leaves_host(program):
        halves.device = device_code(program, device, names, [unit])
    return halves


def host_half(unit: Unit, program: Program, remarks: Sequence[Remark]) -> UnitHalves:
    edits = host_edits(program)
    files = [
        HostFile(s.path, s.text, _with_repairs(program, i, edits.get(i, ())), traits_of(s))
        for i, s in enumerate(file.original for file in program.files)
    ]
    for (index, offset), included in program.includes.items():
        files[index].includes[program.files[index].to_original(offset)] = files[included].path
    diagnostics = [*program.diagnostics, *map(program.diagnose, remarks)]
    return UnitHalves(unit, files, diagnostics, program.interface, program.instantiated)


def _with_repairs(program: Program, file: int, edits: Sequence[Edit]) -> list[Edit]:
    """Text that leaves the host needs none. A directive that is added stays in any case."""
    repairs = [
        repair
        for repair in program.repairs.get(file, ())
        if repair.text.startswith("#") or not any(e.start <= repair.start < e.end for e in edits)
    ]
    return [*repairs, *edits]


def device_half(
    unit: Unit, program: Program, rules: RuleTable, remarks: Sequence[Remark]
) -> DeviceHalf:
    """`unit` is the one with whose options it will be built."""
    defines = [f"-D{name}={value}" for name, value in unit.flags.defines]
    return translate_device(
        program, rules, remarks, lambda text, flags: opencl_errors(text, [*flags, *defines])
    )


def leaves_host(program: Program) -> bool:
    """Whether it has more than __host__ __device__ functions, which are kept on the host."""
    return any(item.role in (Role.DEVICE, Role.KERNEL) for item in program.items)


def device_code(
    program: Program, device: DeviceHalf, names: Mapping[str, str], units: Sequence[Unit]
) -> DeviceCode:
    """`names` are those by which the library knows the variables of these units."""
    is_unfused = not all(unit.flags.fuses for unit in units)
    originals = [file.original for file in program.files]
    given = (*program.system_macros.values(), *program.options)
    return DeviceCode(
        {i: DeviceFile(originals[i].path, originals[i].text, b) for i, b in device.files.items()},
        device.assembly.libraries + ["unfused"] * is_unfused,
        device.assembly.library_names,
        {macro.name: macro.text for macro in given},
        [with_variable_names(kernel, names) for _, kernel in device.kernels],
        [profile(program, function, kernel, names) for function, kernel in device.kernels],
        device.fixed_macros,
        {program.locate(f.item.span) for f in program.functions.values() if f.item.is_template},
        is_linked=program.joints is not None,
        instances="".join(piece.text for piece in device.assembly.instances),
        closing="".join(piece.text for piece in device.assembly.closing),
        is_precise=not all(unit.flags.fast_math for unit in units),
    )
