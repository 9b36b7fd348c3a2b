"""Translates one unit, as far as that can be done without knowing the others."""

from cu2cl.device.assembly import Include
from cu2cl.device.module import DeviceHalf, translate_device
from cu2cl.frontend.load import load_program
from cu2cl.frontend.opencl import opencl_errors
from cu2cl.host.profiles import profile
from cu2cl.host.registration import registration, with_variable_names
from cu2cl.host.stubs import host_edits
from cu2cl.host.warnings import token_warnings
from cu2cl.output.halves import FileHalves, Included, UnitHalves
from cu2cl.project.model import Unit
from cu2cl.rules.model import RuleTable
from cu2cl.tree.program import Program, Role


def translate_unit(unit: Unit, rules: RuleTable) -> UnitHalves:
    """Raises InputError if the unit does not compile."""
    program = load_program(unit, rules)
    remarks = list(token_warnings(program, rules))
    halves = UnitHalves(
        unit, _files(program), [*program.diagnostics, *map(program.diagnose, remarks)]
    )
    halves.instantiated = program.instantiated
    if any(item.role is not Role.DATA or item.has_device_variable for item in program.items):
        defines = [f"-D{name}={value}" for name, value in unit.flags.defines]
        device = translate_device(
            program, rules, remarks, lambda text, flags: opencl_errors(text, [*flags, *defines])
        )
        _add_device_half(halves, program, device)
    return halves


def _files(program: Program) -> list[FileHalves]:
    edits = host_edits(program)
    files = [
        FileHalves(f.original.path, f.original.text, edits.get(i, []))
        for i, f in enumerate(program.files)
    ]
    for (index, offset), included in program.includes.items():
        files[index].includes[program.files[index].to_original(offset)] = files[included].path
    return files


def _add_device_half(halves: UnitHalves, program: Program, device: DeviceHalf) -> None:
    kernels = [
        (function, with_variable_names(program, kernel)) for function, kernel in device.kernels
    ]
    halves.kernels = [kernel for _, kernel in kernels]
    halves.profiles = [profile(program, function, kernel) for function, kernel in device.kernels]
    halves.registration = registration(program, kernels, device.shared_records)
    halves.fixed_macros = device.fixed_macros
    halves.libraries = device.assembly.libraries
    halves.diagnostics += device.diagnostics
    if not halves.registration and not any(
        item.role is Role.DEVICE or item.role is Role.KERNEL for item in program.items
    ):
        return  # it has only __host__ __device__ functions, and no kernel to call them
    for index, chunks in device.assembly.files.items():
        halves.files[index].device = tuple(
            Included(halves.files[chunk.file].path, chunk.origin)
            if isinstance(chunk, Include)
            else chunk.text
            for chunk in chunks
        )
