"""Names what host files refer to across objects: embedded .cl files, and blocks of variables."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from cu2cl.halves import UnitHalves
from cu2cl.output.layout import Layout, identifier
from cu2cl.output.plan import free_name
from cu2cl.project.model import Project, Unit
from cu2cl.translation import Module


class Symbols:
    """Units that are never linked together may have the same symbol, and so the same host file."""

    def __init__(
        self,
        project: Project,
        units: Sequence[UnitHalves],
        layout: Layout,
        main_files: Mapping[Unit, PurePosixPath],
    ) -> None:
        self._targets = [(set(target.linked_units), set[str]()) for target in project.targets]
        self.modules: dict[Unit, Module] = {}
        self.variables: dict[Unit, str] = {}
        described = {halves.registration.module for halves in units}
        for halves in units:
            unit, code = halves.unit, halves.device
            if code and unit in described:
                path = main_files[unit]
                symbol = self._claim(unit, str(path))
                is_fast = unit.flags.fast_math and not code.is_precise
                kernels = tuple(code.kernels)
                self.modules[unit] = Module(path, symbol, kernels, code.fixed_macros, is_fast)
            if halves.registration.variables:
                stem = layout.relative(unit.path).with_suffix("")
                self.variables[unit] = self._claim(unit, f"{stem}_variables")

    def _claim(self, unit: Unit, wanted: str) -> str:
        taken = [names for units, names in self._targets if unit in units]
        symbol = free_name(f"cu2cl_{identifier(wanted)}", set[str]().union(*taken), "_")
        for names in taken:
            names.add(symbol)
        return symbol
