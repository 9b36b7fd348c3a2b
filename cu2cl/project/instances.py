"""The instances of kernel templates that --instantiate asks for."""

import re
from collections.abc import Iterable
from dataclasses import replace

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.project.model import Project

_INSTANCE = re.compile(r"[\w: ]+<[\w :,<>()\[\]*&+\-.]*[>)]", re.ASCII)


def with_instances(project: Project, wanted: Iterable[str]) -> Project:
    texts = [wanted] if isinstance(wanted, str) else wanted
    instances = tuple(dict.fromkeys(text.strip() for text in texts))
    for text in instances:
        if not _INSTANCE.fullmatch(text) or text.count("(") != text.count(")"):
            message = f"--instantiate needs an instance such as 'k<double, 8>', not '{text}'"
            raise InputError(Diagnostic(Code.USAGE, message))
    return project.with_units(lambda u: replace(u, flags=replace(u.flags, instances=instances)))
