"""`cu2cl scan`: what a project uses, and each place that needs a person. It writes nothing."""

import os
import shutil
import sys
import textwrap
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len

from cu2cl.cli import console
from cu2cl.cli.explain import GRADE_STYLES
from cu2cl.cli.inputs import named_project
from cu2cl.cli.report import Report, describe_place
from cu2cl.defaults import default_jobs
from cu2cl.diagnostics import Code, Location
from cu2cl.project.views import at_real_paths
from cu2cl.rules.model import Grade
from cu2cl.scan.model import Feature, Job, Outlook, Scan
from cu2cl.scan.project import scan_project
from cu2cl.wording import counted

_PIPE_WIDTH, _NARROWEST, _WIDEST = 80, 40, 120
_NARROWEST_NAME, _NARROWEST_PLACE = 18, 12
_MOST_FILES, _MOST_MESSAGES, _MOST_NAMES, _FIRST_PLACES = 8, 3, 6, 10
_OUTLOOKS = {Outlook.TRANSLATES: "green", Outlook.NEEDS_A_PERSON: "red", Outlook.NOT_READ: "red"}
_GRADES = {Grade.EXACT: "exact", Grade.APPROXIMATE: "approximate", Grade.UNSUPPORTED: "none"}


def execute(arguments: Namespace, report: Report) -> None:
    project = named_project(arguments)
    with console.progress("Scanning") as on_progress:
        scan = scan_project(project, arguments.rules, arguments.jobs or default_jobs(), on_progress)
    project = at_real_paths(project, project.view)
    report.diagnostics += scan.diagnostics  # not shown one by one: the jobs hold them
    report.details.update(_details(scan))
    top = Path(os.path.commonpath(project.folders or [unit.path.parent for unit in project.units]))
    _Page(top, shows_all=arguments.all).show(scan, report.status)


class _Page:
    def __init__(self, top: Path, *, shows_all: bool) -> None:
        self._top = top
        self._shows_all = shows_all
        self._is_shortened = False
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
        self._width = min(max(columns, _NARROWEST), _WIDEST)

    def show(self, scan: Scan, status: int) -> None:
        size = f"{counted(scan.files, 'file')}, {counted(scan.lines, 'line')}"
        where = "" if self._top == Path.cwd() else f" in {console.short_path(self._top)}"
        self._paragraph(f"Scanned {size}{where}.")
        self._targets(scan)
        width = max([_NARROWEST_NAME, *(cell_len(feature.name) for feature in scan.features)])
        self._features("Feature", [f for f in scan.features if not f.is_library], width)
        self._features("Library", [f for f in scan.features if f.is_library], width)
        if scan.other_libraries:
            console.out()
            self._paragraph(f"Kept as they are: {', '.join(scan.other_libraries)}")
        self._unread(scan)
        self._jobs("Needs a person", scan.jobs, "bold red")
        self._jobs("Worth a look", scan.remarks, "bold yellow")
        console.out()
        gaps = _gaps(scan)
        colour = "red" if status else "yellow" if gaps else "green"
        self._paragraph(" ".join([_verdict(scan, status, gaps), *gaps]), style=f"bold {colour}")
        if self._is_shortened:
            self._paragraph("Add --all to see every place.", style="dim")

    def _targets(self, scan: Scan) -> None:
        width = max(cell_len(each.target.name) for each in scan.targets)
        width = min(max(width, _NARROWEST_NAME), self._width - 43)
        console.out()
        console.out((f"{'Target':{width + 2}} {'Kind':14} Sources  Outlook", "bold"))
        for each in scan.targets:
            target, outlook = each.target, (each.outlook.value, _OUTLOOKS[each.outlook])
            facts = f" {target.kind.value:14} {len(target.units):7}  "
            console.out(f"  {_padded(target.name, width)}", facts, outlook)

    def _features(self, heading: str, features: Sequence[Feature], width: int) -> None:
        if features:
            console.out()
            console.out((f"{heading:{width + 2}} {'Uses':>5}  Translation  First use", "bold"))
        for feature in features:
            grade = (f"{_GRADES[feature.grade]:11}", GRADE_STYLES[feature.grade])
            first = self._place(feature.uses[0].location, self._width - width - 23)
            console.out(
                f"  {_padded(feature.name, width)} {len(feature.uses):5}  ", grade, f"  {first}"
            )
            if feature.grade is not Grade.EXACT or self._shows_all:
                names = Counter(use.name for use in feature.uses).most_common()
                listed = [name + f"\N{NO-BREAK SPACE}({n})" * (n > 1) for name, n in names]
                self._paragraph(", ".join(self._first(listed, _MOST_NAMES, "more")), 6, "dim")

    def _unread(self, scan: Scan) -> None:
        if scan.unread:
            console.out()
            console.out(("Sources that do not parse", "bold red"))
            names = [self._path(path) for path in scan.unread]
            self._paragraph(", ".join(self._first(names, 2 * _MOST_FILES, "more")), 2)

    def _jobs(self, heading: str, jobs: Sequence[Job], style: str) -> None:
        for number, job in enumerate(jobs, 1):
            console.out()
            if number == 1:
                console.out((heading, style))
            codes = "".join(f", {code.number}" for code in job.codes)
            size = f" ({counted(len(job.places), 'place')}{codes})"
            console.out(f"{number:3}. ", (job.title, "bold"), size)
            whats = list(dict.fromkeys(place.what for place in job.places))
            if " " in whats[0]:  # messages rather than names
                for message in self._first(whats, _MOST_MESSAGES, "more like these"):
                    self._paragraph(message, 5)
            lines = list(self._lines_by_file(place.location for place in job.places))
            for line in self._first(lines, _MOST_FILES, "more files"):
                self._paragraph(line, 7, hanging=2)
            for advice in job.advice:
                self._paragraph(f"next: {advice}", 5, "cyan", hanging=6)

    def _lines_by_file(self, locations: Iterable[Location | None]) -> Iterator[str]:
        lines: dict[Path, list[str]] = {}
        for location in filter(None, locations):
            lines.setdefault(location.path, []).extend([str(location.line)] * bool(location.line))
        for path, numbers in lines.items():
            shown = ", ".join(self._first(list(dict.fromkeys(numbers)), 40, "more"))
            yield f"{self._path(path)}:{shown}" if shown else self._path(path)

    def _first(self, texts: Sequence[str], most: int, more: str) -> Sequence[str]:
        if self._shows_all or len(texts) <= most + 1:
            return texts
        self._is_shortened = True
        return [*texts[:most], f"and {len(texts) - most} {more}"]

    def _path(self, path: Path) -> str:
        return min(os.path.relpath(path, self._top), str(path), key=len)

    def _place(self, location: Location, width: int) -> str:
        """Its folder is left out if need be, and then the start of its name."""
        whole, short = (
            f"{p}:{location.line}" for p in (self._path(location.path), location.path.name)
        )
        if len(whole) <= width or width < _NARROWEST_PLACE:
            return whole
        return f".../{short}" if len(short) + 4 <= width else f"...{short[3 - width :]}"

    def _paragraph(self, text: str, indent: int = 0, style: str = "", hanging: int = 0) -> None:
        wrapper = textwrap.TextWrapper(
            self._width,
            " " * indent,
            " " * (indent + hanging),
            break_long_words=False,
            break_on_hyphens=False,
        )
        for line in wrapper.wrap(text):
            console.out((line.replace("\N{NO-BREAK SPACE}", " "), style))


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _gaps(scan: Scan) -> list[str]:
    """What the verdict does not cover."""
    codes = Counter(diagnostic.code for diagnostic in scan.diagnostics)
    gaps = ["Part of the build was not followed."] * bool(codes[Code.BUILD_IN_DOUBT])
    if left_out := codes[Code.NOT_TRANSLATED]:
        gaps.append(f"Not scanned: {counted(left_out, 'CUDA file')} that no target uses.")
    return gaps


def _verdict(scan: Scan, status: int, gaps: Sequence[str]) -> str:
    kernels = counted(scan.kernels, "kernel")
    if not status:
        subject = "What was scanned" if gaps else "Everything"
        return f"{subject} translates: {kernels}, and no place that needs a person."
    places = counted(sum(len(job.places) for job in scan.jobs), "place")
    work = f"There is work for a person: {counted(len(scan.jobs), 'job')}, at {places}."
    translated = f"{scan.kernels - scan.failed_kernels} of {kernels} would be translated. "
    if not scan.unread:
        return translated * bool(scan.kernels) + work
    rest = f"In the others, {translated}" * bool(scan.kernels)
    return f"Nothing can be migrated until every source parses. {rest}{work}"


def _details(scan: Scan) -> dict[str, object]:
    return {
        "files": scan.files,
        "lines": scan.lines,
        "kernels": scan.kernels,
        "failed_kernels": scan.failed_kernels,
        "targets": [
            {
                "name": each.target.name,
                "kind": each.target.kind,
                "sources": [console.short_path(unit.path) for unit in each.target.units],
                "outlook": each.outlook,
            }
            for each in scan.targets
        ],
        "features": [_feature(feature) for feature in scan.features if not feature.is_library],
        "libraries": [_feature(feature) for feature in scan.features if feature.is_library],
        "other_libraries": scan.other_libraries,
        "unread": [console.short_path(path) for path in scan.unread],
        "jobs": list(map(_job, scan.jobs)),
        "remarks": list(map(_job, scan.remarks)),
    }


def _feature(feature: Feature) -> dict[str, object]:
    return {
        "name": feature.name,
        "grade": feature.grade,
        "uses": len(feature.uses),
        "names": dict(Counter(use.name for use in feature.uses).most_common()),
        "first_places": [describe_place(use.location) for use in feature.uses[:_FIRST_PLACES]],
    }


def _job(job: Job) -> dict[str, object]:
    return {
        "title": job.title,
        "codes": [code.number for code in job.codes],
        "next_steps": job.advice,
        "places": [{**describe_place(place.location), "what": place.what} for place in job.places],
    }
