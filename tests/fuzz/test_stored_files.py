"""What cu2cl writes and reads back: recordings, manifests and source maps."""

import contextlib
import gzip
import json
import os
import tempfile
import zipfile
from pathlib import Path

import pytest

import cu2cl
from cu2cl.diagnostics import InputError
from cu2cl.harness.running.recording import Recording
from cu2cl.harness.running.runs import PLAIN, Pinned
from cu2cl.output.library import SOURCE_MAP
from cu2cl.output.manifest import MANIFEST, parse_manifest
from cu2cl.review.build import build_review
from cu2cl.review.outline import Selection
from cu2cl.review.page import html_page
from cu2cl.review.terminal import Screen, terminal_lines
from cu2cl.review.unified import unified_lines

from .inputs import damaged

LAUNCH = {"event": "launch", "stub": 16, "name": "k", "ordinal": 1, "in_graph": 0, "thread": 0}
LAUNCH |= {"grid": [1, 1, 1], "block": [4, 1, 1], "shared": 0, "arguments": ["00ff"], "printed": 0}
LAUNCH |= {"blocks": [{"start": 4096, "bytes": 4, "before": 0}]}
EVENTS = [
    {"event": "start"},
    LAUNCH,
    {"event": "after", "blocks": [4]},
    {"event": "count", "stub": 16, "in_graph": 0, "launches": 1},
    {"event": "file", "path": "/out", "stand_in": "file0"},
    {"event": "clocks", "readings": 2, "ran_free": 0},
]
SUMMARY = {"version": 1, "reference": "cpu", "arguments": ["3"], "pinned": 2, "trace_limit": 64}
SUMMARY |= {"defines": {"N": "1"}, "sources": {"a.cu": "00"}}
RUN = {"run.json": {"status": 0, "seconds": 0.1, "symbols": {"16": "k(int*)"}}}
RUN |= {"events.jsonl": EVENTS, "memory.bin": "123456", "stdout": "", "stderr": "", "file0": "x"}
RECORDING = {"recording.json": SUMMARY, "stdin": ""}
RECORDING |= {f"{PLAIN.name}/{name}": content for name, content in RUN.items()}


def _read_recording(members, folder):
    with zipfile.ZipFile(folder / "run.zip", "w") as archive:
        for name, content in members.items() if isinstance(members, dict) else ():
            lines = content if name.endswith("l") and isinstance(content, list) else [content]
            archive.writestr(name or "x", "".join(json.dumps(line) + "\n" for line in lines))
    recording = Recording(folder / "run.zip", folder)
    return recording.setting, recording.run(PLAIN)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("memory.bin", "", "memory is missing"),
        ("run.json", RUN["run.json"] | {"status": -999}, "status -999"),
        ("events.jsonl", [LAUNCH | {"grid": [1]}], "damaged"),
    ],
)
def test_damage_within_a_run_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        _read_recording(RECORDING | {f"{PLAIN.name}/{name}": content}, tmp_path)


def test_a_recording_is_whole_or_refused(fuzz, tmp_path):
    assert _read_recording(RECORDING, tmp_path)[1].trace.launches[0].finished

    @fuzz(damaged(RECORDING))
    def _(members):
        with tempfile.TemporaryDirectory(dir=tmp_path) as folder, contextlib.suppress(InputError):
            setting, run = _read_recording(members, Path(folder))
            assert setting.pinned in set(Pinned)
            assert all(b"\0" not in os.fsencode(word) for word in setting.arguments)
            assert all(isinstance(each, bytes) for each in (run.stdout, *run.files.values()))
            assert run.ending
            trace = run.trace
            assert all(type(n) is int for n in (trace.clock_readings, *trace.counts.values()))
            for launch in trace.launches:
                assert list(map(type, launch.geometry.grid + launch.geometry.block)) == [int] * 6
                for block in launch.blocks or ():
                    for offset in {block.before, block.after} - {None}:
                        assert len(trace.content(offset, block.size)) == block.size


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    (folder / "in").mkdir()
    (folder / "in/data").write_text("1")
    (folder / "in/a.cu").write_text(
        "__global__ void k(float *x) {\n    *x = __expf(*x);\n}\nint main() { k<<<1, 1>>>(0); }\n"
    )
    assert cu2cl.translate(folder / "in", folder / "out").status == 0
    return folder / "out"


def test_a_manifest_names_only_files_within_the_output(fuzz, out):
    assert parse_manifest((out / MANIFEST).read_bytes())
    document = json.loads((out / MANIFEST).read_bytes())
    document["files"] = [file for file in document["files"] if file["source"]]

    @fuzz(damaged(document))
    def _(document):
        if record := parse_manifest(json.dumps(document).encode()):
            for path in record.hashes:
                assert Path(os.path.realpath(out / path)).parent.is_relative_to(out.resolve())


def test_a_manifest_with_an_impossible_path_is_not_trusted(out):
    assert parse_manifest((out / MANIFEST).read_bytes().replace(b"a.cpp", b"\\u0000")) is None


def test_a_source_map_is_shown_or_refused(fuzz, out):
    whole = (out / SOURCE_MAP).read_bytes()
    screen = Screen(100, side_by_side=True, has_colour=False, has_unicode=True)

    @fuzz(damaged(json.loads(gzip.decompress(whole))))
    def _(document):
        (out / SOURCE_MAP).write_bytes(gzip.compress(json.dumps(document).encode()))
        try:
            review = build_review(out)
        except InputError:
            return
        finally:
            (out / SOURCE_MAP).write_bytes(whole)
        assert list(terminal_lines(review, Selection(3, False), screen)) or not review.originals
        assert all(isinstance(line, str) for line in unified_lines(review, Selection(3, False)))
        assert b"</html>" in html_page(review).encode()
