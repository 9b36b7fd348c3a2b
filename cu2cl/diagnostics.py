"""Diagnostics: the values that every stage returns, and the catalogue of their codes."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path


class Severity(Enum):
    """How bad a finding is. The value is the word that users see."""

    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"


class Code(Enum):
    """Every diagnostic code, with its title and what to do about it.

    The number is stable. E1xx is bad input (status 2, nothing written), E2xx is code that was
    not translated (status 1), W3xx is a warning, N4xx a note, and E5xx says that a program could
    not be checked (status 3).
    """

    USAGE = ("E100", "wrong usage", "Run `cu2cl --help` for the commands and their options.")
    UNREADABLE_INPUT = ("E101", "input cannot be read", "Check the path and its permissions.")
    NOT_SOURCE_TEXT = (
        "E102",
        "not a source file",
        "Name CUDA, C or C++ sources, saved as text.",
    )
    MISSING_HEADER = ("E103", "header not found", "Name the header's folder with -I.")
    SYNTAX = (
        "E104",
        "the source does not compile",
        "Correct the source, or pass the -D, -I and --std options that its build uses.",
    )
    PARSER_GAVE_UP = (
        "E105",
        "the parser crashed or ran out of time",
        "Split very long expressions and very deep nesting into several statements.",
    )
    MISSING_TOOL = ("E106", "a tool is missing", "Run `cu2cl doctor` to see what to install.")
    OUTPUT_REFUSED = (
        "E107",
        "the output cannot be written",
        "Choose another folder with -o, or pass --merge or --force if files were edited.",
    )
    INVALID_RULE = ("E108", "invalid rule", "Correct the row; docs/rules.md gives the format.")
    INTERNAL = ("E109", "a fault in cu2cl", "Please report it, with the input that causes it.")
    UNREADABLE_BUILD = (
        "E110",
        "the build cannot be followed",
        "Correct it, or pass --no-build and give the flags with -I, -D or --nvcc-flags.",
    )
    UNRESOLVED_CONFLICT = (
        "E111",
        "the output holds a conflict from an earlier merge",
        "Resolve it and remove its markers, then merge again.",
    )
    NO_SOURCE_MAP = (
        "E112",
        "the output cannot be reviewed",
        "Translate again, which writes its source map anew.",
    )
    WHICH_TARGET = ("E114", "a target must be chosen", "Name one with --target.")
    MACRO_TOO_LONG = (
        "E115",
        "a macro in device code expands to too much text",
        "Use a loop or a function for what it repeats, or split it into several uses.",
    )

    UNSUPPORTED_NAME = (
        "E201",
        "a CUDA name has no translation",
        "Replace this use by hand; `cu2cl explain NAME` gives the reason.",
    )
    UNSUPPORTED_HEADER = (
        "E202",
        "a CUDA library or header has no translation",
        "Port the code that uses it by hand, or remove the include if nothing needs it.",
    )
    UNSUPPORTED_CONSTRUCT = (
        "E203",
        "device code has no translation",
        "Rewrite it in C-style CUDA and translate again, or finish the function in the .cl file.",
    )
    INVALID_OPENCL = (
        "E204",
        "the rewritten device code is not valid OpenCL C",
        "Simplify the construct and translate again, or finish the function in the .cl file.",
    )
    UNDEFINED_ON_DEVICE = (
        "E205",
        "device code needs a definition that the program lacks",
        "Translate the source that defines it along with this one.",
    )
    CONFLICTING_USES = (
        "E206",
        "one file needs two different translations",
        "Give each use its own copy of the file.",
    )
    BUILD_FAILED = (
        "E207",
        "the translated program does not build",
        "Read the compiler's messages above; `cu2cl translate` writes the files that they name.",
    )
    MERGE_CONFLICT = (
        "E208",
        "a hand edit could not be merged",
        "Keep what should stay of the three versions, and remove the markers.",
    )
    CANNOT_LINK = (
        "E209",
        "device code cannot be linked with another source's",
        "Rename or move what the message names, so that it means one thing in the whole program.",
    )
    UNSUPPORTED_TEXTURE_USE = (
        "E210",
        "a use of a texture or surface has no translation",
        "Use CUDA's types for texels and handles, and pass references only to device functions.",
    )
    DATA_RACE = (
        "E213",
        "two threads use one place in memory, in no certain order",
        "Put a barrier between the two accesses, or make both atomic.",
    )
    KERNEL_FAULT = (
        "E214",
        "a kernel makes a bad access, or only some of its threads reach a barrier",
        "Correct the CUDA source. If that is right, the translation is at fault: please report it.",
    )
    INVALID_PTX = (
        "E215",
        "inline PTX cannot run on the device",
        "Rewrite it in CUDA C++, or give it a row with --rules; docs/ptx.md has examples.",
    )
    DEVICE_LAUNCH = (
        "E216",
        "device code launches a kernel, or calls the runtime",
        "Do it from the host, after this kernel; or call the child's work as a device function.",
    )
    GRID_SYNC = (
        "E217",
        "the grid is used as a thread_group",
        "Pass it as a grid_group, or make the group's type a template parameter.",
    )
    OVER_LIMIT = (
        "E218",
        "device code goes over one of cu2cl's limits",
        "Split it up, or use fewer instances; docs/limits.md has each limit and a way round it.",
    )

    NO_REFERENCE = (
        "E501",
        "the original cannot be run here",
        "Use a machine with nvcc and a GPU; `cu2cl record` there saves a reference for any other.",
    )

    UNCHECKED_ARM = (
        "W301",
        "an inactive #if arm was rewritten by name and not checked",
        "To use this arm, translate again with the -D options that select it.",
    )
    APPROXIMATE = (
        "W302",
        "the translation behaves slightly differently",
        "Check that the program does not depend on the difference.",
    )
    DIVERGENT_BARRIER = (
        "W303",
        "some threads of a block may miss a barrier or a warp operation",
        "Move it out of the branch. A kernel with warp operations runs only on NVIDIA until then.",
    )
    WARP_SYNCHRONOUS = (
        "W304",
        "code may rely on a warp running in lockstep",
        "Separate the steps with __syncwarp(); only NVIDIA GPUs run warps in lockstep.",
    )

    UNUSED_NOT_TRANSLATED = (
        "W305",
        "a device function that no translated kernel calls has no translation",
        "It is kept, inactive, in the .cl file. Nothing needs doing unless a kernel is to call it.",
    )
    BUILD_IN_DOUBT = (
        "W306",
        "part of the build was not followed",
        "Mend the build, choose a part with --target or --build-flags, or pass --no-build.",
    )
    NOT_AS_IT_WAS = (
        "W307",
        "a file was left out, renamed or restored",
        "Check that the program still finds what it needs.",
    )
    UNPAIRED_SIDES = (
        "W308",
        "threads may wait for each other from different sides of a branch",
        "Move the barriers or warp operations out of the branch; only NVIDIA GPUs run it as it is.",
    )
    UNAPPLIED_RULE = (
        "W309",
        "a rule does not fit the function or macro that it names",
        "Give the row the parameter types of what it is to replace; docs/rules.md has examples.",
    )
    HEADER_LEFT_OUT = (
        "W310",
        "a graphics header that is neither installed nor needed was left out",
        "Nothing needs doing, unless an #if tests one of its macros. Then install it, or use -I.",
    )
    HEADER_ADDED = (
        "W311",
        "a standard header that the source forgets was added",
        "Include it in the original too, which today's compilers reject without it.",
    )
    BFLOAT16_LEFT_OUT = (
        "W312",
        "bfloat16 code for compute capability 8.0 may be switched off",
        "Other arms for 8.0 need an NVIDIA GPU. Remove the test from around the bfloat16 code.",
    )
    NVIDIA_ONLY = (
        "W315",
        "inline PTX was kept, and runs only on NVIDIA GPUs",
        "For other devices, rewrite it in CUDA C++ or give it a row with --rules: see docs/ptx.md.",
    )
    LOADS_CUDA = (
        "W317",
        "the program loads CUDA's own library while it runs",
        "Include <cuda.h> or <cuda_runtime.h> and call the functions directly, or port this part.",
    )
    SPINNING = (
        "W318",
        "a thread waits in a loop for another of its block",
        "It may never end, except on NVIDIA GPUs. Use a barrier, or an atomic operation alone.",
    )
    KEYWORD_ADDED = (
        "W325",
        "a 'template' or 'typename' that the source leaves out was added",
        "Add it to the original too, which standard C++ compilers reject without it.",
    )

    NO_INSTANCE = (
        "N401",
        "a template has no instance",
        "It is kept, inactive, in the .cl file. Use it in the CUDA source and translate again.",
    )
    BOUNDED_RECURSION = (
        "N402",
        "recursion has a fixed limit",
        "To allow another depth, translate with -DCU2CL_RECURSION_LIMIT=N.",
    )
    GENERATED_FILE = (
        "N403",
        "a generated file is kept as it is now",
        "The output's builds do not generate it. Translate again when its inputs change.",
    )
    SAVED_OTHERWISE = (
        "N404",
        "a source is saved in a way that compilers misread",
        "Nothing needs doing. Saving the original as plain UTF-8 silences this note.",
    )
    NOT_TRANSLATED = (
        "N405",
        "a CUDA file is carried along untranslated",
        "To translate it, add it to the build, or name it among the sources.",
    )
    SEVERAL_TRANSLATIONS = (
        "N406",
        "shared device code has several translations",
        "Nothing needs doing now. When you edit one of them, edit the others too.",
    )
    LOCKSTEP_KEPT = (
        "N407",
        "code that relies on a warp running in lockstep was given barriers",
        "Nothing needs doing. In CUDA, __syncwarp() between the steps would be safer.",
    )
    LIBRARY_LEFT_OUT = (
        "N410",
        "a graphics library that nothing uses is not linked",
        "Nothing needs doing. To link it all the same, name it with -l.",
    )
    NEWER_ARCH = (
        "N411",
        "a source is translated for compute capability 8.0",
        "Its bfloat16 code asks for that. Host code still sees a device of capability 7.0.",
    )

    def __init__(self, number: str, title: str, advice: str) -> None:
        self.number = number
        self.title = title
        self.advice = advice

    @property
    def severity(self) -> Severity:
        return {"E": Severity.ERROR, "W": Severity.WARNING, "N": Severity.NOTE}[self.number[0]]

    @property
    def exit_status(self) -> int:
        return {"E1": 2, "E2": 1, "E5": 3}.get(self.number[:2], 0)


@dataclass(frozen=True)
class Location:
    """A place in a file. Lines and columns count from 1; line 0 means the file as a whole."""

    path: Path
    line: int = 0
    column: int = 0
    source_line: str = ""


@dataclass(frozen=True)
class Diagnostic:
    """One finding. Its `advice`, when given, replaces the code's general advice."""

    code: Code
    message: str
    location: Location | None = None
    advice: str = ""

    @property
    def headline(self) -> str:
        return f"{self.code.severity.value}[{self.code.number}]: {self.message}"

    @property
    def next_step(self) -> str:
        return self.advice or self.code.advice


class InputError(Exception):
    """The input is unusable, so nothing is written. Carries the E1xx diagnostics that say why."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "; ".join(diagnostic.headline for diagnostic in self.diagnostics)


def exit_status(diagnostics: Iterable[Diagnostic]) -> int:
    """The status with which a command that found these diagnostics exits."""
    return max((diagnostic.code.exit_status for diagnostic in diagnostics), default=0)
