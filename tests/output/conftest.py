"""Hand-made translations over a miniature library, which test the output apart from the rest."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pytest

from cu2cl.output import library
from cu2cl.output.tree import Tree, assemble
from cu2cl.output.write import Written, occupied_names, write_tree
from cu2cl.project.model import Flags, Language, Project, Target, Unit
from cu2cl.translation import Module, TranslatedFile, TranslatedUnit, Translation

# Takes the real tool's arguments. It embeds the kernel file, then the options, then the value
# that the last -D gives to each macro.
EMBED = r"""
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    FILE *out = fopen(argv[1], "w"), *in = fopen(argv[3], "r");
    fprintf(out, "extern const char %s[] = R\"text(", argv[2]);
    for (int c; (c = fgetc(in)) != EOF;) fputc(c, out);
    int i = 4;
    for (; strcmp(argv[i], "--") != 0; i++) fprintf(out, " %s", argv[i]);
    for (; i < argc; i++) {
        bool holds = strncmp(argv[i], "-D", 2) == 0 && strchr(argv[i], '=');
        for (int j = i + 1; j < argc; j++)
            holds = holds && strncmp(argv[i], argv[j], strcspn(argv[i], "=") + 1) != 0;
        if (holds) fprintf(out, " %s", argv[i]);
    }
    fprintf(out, ")text\";\n");
}
"""
NATIVE = {
    "support/cu2cl.h": "int cu2clAnswer();\n",
    "support/runtime.cpp": '#include "cu2cl.h"\nint cu2clAnswer() { int N = 42; return N; }\n',
    "support/part_graphs.cpp": "int graphs;\n",
    "support/embed.cpp": EMBED,
    "probe/cu2cl_probe.h": "",
    "device/core.cl": "",
    "device/atomics.cl": '#include "bits.cl"\n',
    "device/bits.cl": "",
    "device/log.cl": "",
}
MAIN = r"""
#include <stdio.h>
#include "cu2cl.h"
#define QUOTE(...) #__VA_ARGS__
#define SPELL(...) QUOTE(__VA_ARGS__)
extern const char kernels[];
int main() { printf("%d host %s, %s\n", cu2clAnswer(), SPELL(N), kernels); }
"""


@dataclass(frozen=True)
class HandMade:
    root: Path
    out: Path

    def tree(
        self,
        files: dict[str, str] | None = None,
        *,
        main: str = "main",
        flags: Flags | None = None,
        units: dict[str, Flags] | None = None,
        parts: tuple[str, ...] = (),
        link_flags: tuple[str, ...] = (),
        kernels: tuple = (),
        fixed_macros: tuple = (),
    ) -> Tree:
        """The output for MAIN.cu, with more `files`, of which `units` are compiled on their own."""
        first = Unit(self.root / f"{main}.cu", Language.CUDA, flags or Flags())
        path = PurePosixPath(f"{main}.cl")
        module = Module(path, "kernels", kernels, fixed_macros, first.flags.fast_math)
        translated = [TranslatedUnit(first, PurePosixPath(f"{main}.cpp"), module)]
        for name, own_flags in (units or {}).items():
            unit = Unit(
                self.root / name, Language.C if name[-2:] == ".c" else Language.CXX, own_flags
            )
            translated.append(TranslatedUnit(unit, PurePosixPath(name), None))
        halves = {f"{main}.cpp": MAIN, f"{main}.cl": "kernel"}
        contents = tuple(
            TranslatedFile(
                PurePosixPath(name),
                PurePosixPath(f"{main}.cu" if name in halves else name),
                text.encode(),
            )
            for name, text in (halves | (files or {})).items()
        )
        program = Target(first.path.stem, tuple(unit.unit for unit in translated), link_flags)
        project = Project((program,))
        translation = Translation(self.root, contents, tuple(translated), frozenset(parts), ())
        return assemble(project, translation, occupied_names(self.out))

    def write(self, *arguments, force=False, merge=False, **keywords) -> Written:
        return write_tree(self.tree(*arguments, **keywords), self.out, force=force, merge=merge)

    def snapshot(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


@pytest.fixture
def made(cuda, monkeypatch) -> HandMade:
    cuda.write({f"native/{name}": text for name, text in NATIVE.items()})
    monkeypatch.setattr(library, "NATIVE", cuda.folder / "native")
    return HandMade(cuda.folder / "in", cuda.folder / "out")
