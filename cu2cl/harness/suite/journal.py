"""Keeps finished results in the cache until their run is complete, so that it can resume."""

import contextlib
import fcntl
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cu2cl.cache import cache_folder, cache_key, locked, prune, writing_to_cache
from cu2cl.harness.suite.model import Outcome, Result
from cu2cl.harness.verdict import Stage
from cu2cl.output.manifest import to_json


@dataclass(frozen=True)
class Journal:
    """Results by their programs' fingerprints."""

    folder: Path

    def recall(self, key: str) -> Result | None:
        """None if there is no such result, or it was cut short as it was written."""
        try:
            kept = json.loads((self.folder / f"{key}.json").read_bytes())
            kept.update(verdict=Outcome(kept["verdict"]), stage=Stage(kept["stage"]), resumed=True)
            return Result(**kept)
        except (OSError, ValueError, TypeError, LookupError, AttributeError):
            return None

    def keep(self, key: str, result: Result) -> None:
        with writing_to_cache():
            (self.folder / f"{key}.json").write_text(to_json(asdict(result)))

    def clear(self) -> None:
        with writing_to_cache():
            for file in list(self.folder.glob("*.json")):
                file.unlink(missing_ok=True)


@contextlib.contextmanager
def open_journal(identity: Sequence[str]) -> Iterator[Journal]:
    """Runs with the same `identity` share one journal."""
    with contextlib.ExitStack() as stack:
        with writing_to_cache():
            entry = cache_folder() / "suites" / cache_key(identity)
            stack.enter_context(locked(entry, fcntl.LOCK_SH))
            prune(entry.parent)
        yield Journal(entry)
