"""Translates linked units: their host halves one by one, and their device halves as one."""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cu2cl.device.module import DeviceHalf
from cu2cl.frontend.load import load_program
from cu2cl.halves import DeviceFile, Registration, UnitHalves
from cu2cl.host.registration import (
    kernel_statements,
    variable_names,
    variable_statements,
    with_variable_names,
)
from cu2cl.host.warnings import token_warnings
from cu2cl.link.merge import Linked, merge
from cu2cl.link.plan import Link
from cu2cl.link.relocation import Relocation
from cu2cl.project.model import Unit
from cu2cl.rules.model import RuleTable
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Source
from cu2cl.tree.linkage import Surroundings
from cu2cl.tree.program import Program, Remark
from cu2cl.unit import device_code, device_half, host_half, leaves_host


def read_for_linking(unit: Unit, rules: RuleTable, surroundings: Surroundings) -> bytes:
    """Pickled, since a tree is too deep for the process that only hands it on."""
    program = load_program(unit, rules, surroundings)
    remarks = list(token_warnings(program, rules))
    return pickle.dumps((program, remarks, host_half(unit, program, remarks)))


def translate_link(link: Link, rules: RuleTable, read: Sequence[bytes]) -> list[UnitHalves]:
    """The halves of its members, from what `read_for_linking` gave for each of its units."""
    programs, remarks, halves = zip(*map(pickle.loads, read), strict=True)
    places = {unit: index for index, unit in enumerate(link.units)}
    members: dict[int, UnitHalves] = {places[unit]: halves[places[unit]] for unit in link.members}
    for index, member in members.items():
        member.registration.variables = variable_statements(programs[index])
    launches = {link.units[i] for i in members if _has_kernels(programs[i])}
    if not launches and (link.is_covered or not any(map(leaves_host, programs))):
        return list(members.values())
    embedder = max(
        reversed(link.embedders), key=lambda unit: (not unit.flags.fast_math, unit in launches)
    )
    providers = {symbol: places[unit] for symbol, unit in link.providers.items()}
    linked = merge(programs, providers, places[embedder])
    device = device_half(embedder, linked.program, rules, list(_relocated(linked, remarks)))
    variables = _Variables(link, programs, linked)
    code = device_code(linked.program, device, variables.names, link.units)
    members[places[embedder]].device = code
    code.files[0] = _as_of(programs[places[embedder]].files[0].original, code.files[0])
    members[places[embedder]].diagnostics += device.diagnostics
    registrar = _Registrar(device, variables)
    for index, member in members.items():
        if member.unit in launches:
            member.registration.module = embedder
            registrar.register(member.registration, programs[index], linked.relocations[index])
    return list(members.values())


def _as_of(source: Source, main: DeviceFile) -> DeviceFile:
    """The file that includes the units has no original, so the source map counts it as added."""
    blocks = (
        replace(b, lead=str(b.lead), text=written(str(b.text), Pass.LINK)) for b in main.blocks
    )
    return DeviceFile(source.path, source.text, tuple(blocks))


def _has_kernels(program: Program) -> bool:
    return any(function.is_kernel for function in program.functions.values())


def _relocated(linked: Linked, remarks: Sequence[Sequence[Remark]]) -> Iterator[Remark]:
    pairs = zip(linked.relocations, remarks, strict=True)
    yield from dict.fromkeys(
        replace(r, span=moved.span(r.span)) for moved, own in pairs for r in own
    )


class _Variables:
    """The library knows them by name, so a unit whose names another has too gets a prefix."""

    def __init__(self, link: Link, programs: Sequence[Program], linked: Linked) -> None:
        own = [variable_names(program) for program in programs]
        counts = Counter(name for names in own for name in names.values())
        namesakes: Counter[str] = Counter()
        self.prefixes: dict[Unit, str] = {}
        for unit, names in zip(link.units, own, strict=True):
            namesakes[unit.path.name] += 1
            number = f" {namesakes[unit.path.name]}" * (namesakes[unit.path.name] > 1)
            clashes = any(counts[name] > 1 for name in names.values())
            self.prefixes[unit] = f"(in {unit.path.name}{number})::" * clashes
        self.units = {key: link.units[index] for key, (index, _) in linked.origins.items()}
        self.names = {
            key: self.prefixes[link.units[index]] + own[index][original]
            for key, (index, original) in linked.origins.items()
            if original in own[index]
        }


class _Registrar:
    def __init__(self, device: DeviceHalf, variables: _Variables) -> None:
        self._kernels = {function.key: kernel for function, kernel in device.kernels}
        self._shared = {record.key for record in device.shared_records}
        self._variables = variables

    def register(self, registration: Registration, program: Program, moved: Relocation) -> None:
        variables, functions = self._variables, program.functions.values()
        own = [(f, self._kernels[moved.key(f.key)]) for f in functions if f.is_kernel]
        records = [
            r for r in program.records.values() if r.fields and moved.key(r.key) in self._shared
        ]
        kernels = [(f, with_variable_names(kernel, variables.names)) for f, kernel in own]
        registration.statements = kernel_statements(program, kernels, records)
        units = (variables.units[key] for _, kernel in own for key in kernel.variables)
        registration.links = {unit: variables.prefixes[unit] for unit in units}
