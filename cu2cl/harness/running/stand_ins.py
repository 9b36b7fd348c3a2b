"""Lists the files within the folders that a program made, as the probe lists all others."""

import json
import os
import shutil
from pathlib import Path

from cu2cl.harness.running.trace import read_events


def flatten(folder: Path) -> None:
    """Leaves each stand-in a plain file at the top of a run's folder, with an event of its own."""
    events = [event for event in read_events(folder) if event["event"] == "file"]
    added = []
    for event in events:
        stand_in = folder / event["stand_in"]
        if stand_in.is_symlink():
            stand_in.unlink()  # it may lead to the user's files
        elif stand_in.is_dir():
            for number, file in enumerate(_files(stand_in)):
                within = os.fsencode(file.relative_to(stand_in)).decode("latin-1")
                name = f"{stand_in.name}_{number}"
                shutil.copyfile(file, folder / name)  # its folder may be read-only
                added.append({**event, "path": f"{event['path']}/{within}", "stand_in": name})
    if added:
        path = folder / "events.jsonl"
        whole_lines = path.read_bytes().rpartition(b"\n")[0]
        path.write_bytes(b"\n".join([whole_lines, *(json.dumps(e).encode() for e in added), b""]))


def _files(folder: Path) -> list[Path]:
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(p for p in found if not p.is_symlink() and p.is_file() and os.access(p, os.R_OK))
