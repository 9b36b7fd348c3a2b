"""Saves the original's runs in a ZIP file, so that another machine can verify against them."""

import hashlib
import json
import os
import re
import signal
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from cu2cl import __version__
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.harness.running.originals import Original
from cu2cl.harness.running.runs import ALL_UNSET, PLAIN, Conditions, Pinned, Run
from cu2cl.text.documents import DAMAGE, system_text

VERSION = 1
_SUMMARY, _STDIN = "recording.json", "stdin"
_MEMBER = re.compile(r"(?:[\w-]+/)?\w[\w.]*", re.ASCII)
_BROKEN = (*DAMAGE, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Setting:
    """What a run of the translation must share with the recorded ones."""

    arguments: tuple[str, ...]
    pinned: int
    trace_limit: int
    defines: Mapping[str, str]
    sources: Mapping[str, str]  # each file's digest, by its name


def digests(paths: Iterable[Path]) -> dict[str, str]:
    """By file name, which unlike a path is the same on another machine. Line ends do not count."""
    contents: dict[str, list[bytes]] = {}
    for path in paths:
        contents.setdefault(path.name, []).append(path.read_bytes().replace(b"\r\n", b"\n"))
    return {
        name: hashlib.sha256(b"\0".join(sorted(contents[name]))).hexdigest()
        for name in sorted(contents)
    }


def save(original: Original, setting: Setting, stdin: bytes, path: Path) -> None:
    """Makes every run that a comparison could ask for. The file appears whole or not at all."""
    runs = [original.run(each) for each in (PLAIN, ALL_UNSET)]
    runs += [original.baseline, *original.repeats()]
    summary = {
        "version": VERSION,
        "generator": f"cu2cl {__version__}",
        "reference": original.kind,
        **asdict(setting),
    }
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_SUMMARY, json.dumps(summary, indent=2))
            archive.writestr(_STDIN, stdin)
            for index, ptx in enumerate(original.ptx):
                archive.write(ptx, f"ptx/{index}.ptx")
            for folder in dict.fromkeys(run.folder for run in runs if run):
                for file in filter(Path.is_file, sorted(folder.iterdir())):
                    archive.write(file, f"{folder.name}/{file.name}")
        partial.replace(path)
    except OSError as error:
        message = f"cannot be written: {(error.strerror or '').lower()}"
        problem = Diagnostic(Code.OUTPUT_REFUSED, message, Location(path), "Name another with -o.")
        raise InputError(problem) from error
    finally:
        partial.unlink(missing_ok=True)


def is_recording(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _whole(run: Run) -> Run:
    """Raises `ValueError` for what a comparison would stumble over, or take for a difference."""
    if run.status is not None and not -signal.NSIG < run.status < 256:
        raise ValueError(f"no program ends with status {run.status}")
    for name in ("stdout", "stderr"):
        if not (run.folder / name).is_file():
            raise ValueError(f"a run has no {name}")
    for block in (block for launch in run.trace.launches for block in launch.blocks or ()):
        for offset in (block.before, block.after or 0):
            if offset < 0 or len(run.trace.content(offset, block.size)) != block.size:
                raise ValueError("some of a kernel's memory is missing")
    return run


class Recording(Original):
    """Unpacks each run into `folder` when it is asked for. Raises `InputError` if it is damaged."""

    def __init__(self, path: Path, folder: Path) -> None:
        self._path, self._folder = path, folder
        self._runs: dict[Conditions, Run | None] = {}
        try:
            with zipfile.ZipFile(path) as archive:
                summary = json.loads(archive.read(_SUMMARY))
                if (version := summary["version"]) != VERSION:
                    raise self._unusable(f"its format is version {version}, not {VERSION}")
                self.stdin = archive.read(_STDIN)
            self.kind = str(summary["reference"])
            self.setting = Setting(
                tuple(map(system_text, summary["arguments"])),
                Pinned(summary["pinned"]).value,
                int(summary["trace_limit"]),
                dict(summary["defines"]),
                dict(summary["sources"]),
            )
            self.ptx = tuple(self._unpack("ptx"))
        except _BROKEN as error:
            raise self._unusable(f"it is damaged ({error})") from error

    def run(self, conditions: Conditions) -> Run | None:
        if conditions not in self._runs:
            try:
                has_run = self._unpack(conditions.name)
                folder = self._folder / conditions.name
                self._runs[conditions] = _whole(Run.read(folder)) if has_run else None
            except _BROKEN as error:
                raise self._unusable(f"it is damaged ({error})") from error
        return self._runs[conditions]

    def _unpack(self, folder: str) -> list[Path]:
        with zipfile.ZipFile(self._path) as archive:
            names = [n for n in archive.namelist() if n.startswith(f"{folder}/")]
            return [Path(archive.extract(n, self._folder)) for n in names if _MEMBER.fullmatch(n)]

    def _unusable(self, why: str) -> InputError:
        message = f"the recording cannot be used: {why}"
        advice = "Make it again with `cu2cl record`, or use the cu2cl that made it."
        return InputError(Diagnostic(Code.UNREADABLE_INPUT, message, Location(self._path), advice))
