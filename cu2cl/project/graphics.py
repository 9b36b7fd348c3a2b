"""Graphics headers and libraries, which many CUDA programs name and never use."""

from collections.abc import Iterable, Sequence

from cu2cl.project.includes import IncludeGraph
from cu2cl.project.model import Unit
from cu2cl.project.survey import survey

_FOLDERS = ("GL/", "GLUT/", "GLFW/", "OpenGL/")
_LIBRARIES = frozenset({"-lGL", "-lGLU", "-lGLEW", "-lglut", "-lglfw"})
_SELF_CONTAINED = ("-lm", "-lpthread", "-lrt", "-ldl", "-lstdc++", "-lgomp", "-lz")


def is_graphics_header(name: str) -> bool:
    return name.startswith(_FOLDERS)


def unused_libraries(flags: Sequence[str], units: Iterable[Unit]) -> list[str]:
    """The graphics libraries among link flags, if neither a source nor a library can need them."""
    named = [flag for flag in flags if flag in _LIBRARIES]
    libraries = (flag for flag in flags if flag.startswith("-l") or not flag.startswith("-"))
    if not named or any(each not in (*named, *_SELF_CONTAINED) for each in libraries):
        return []
    graphs = (IncludeGraph({unit.path: survey(unit.path)}, unit.flags, ()) for unit in units)
    included = (i.name for graph in graphs for s in graph.surveys.values() for i in s.includes)
    return [] if any(map(is_graphics_header, included)) else named
