"""Gives translated files the line ends of their originals, where those are unusual."""

from collections import Counter
from dataclasses import replace
from difflib import SequenceMatcher

from cu2cl.text.reading import read_saved
from cu2cl.translation import Translation


def as_saved(translation: Translation) -> Translation:
    """Also adds the notes on what could not stay as it was saved."""
    saved = {file.source: read_saved(translation.root / file.source) for file in translation.files}
    files = tuple(
        replace(file, content=with_line_ends(file.content, saved[file.source].content))
        for file in translation.files
    )
    notes = (note for source in sorted(saved) for note in saved[source].notes)
    return replace(translation, files=files, diagnostics=(*notes, *translation.diagnostics))


def split_lines(text: bytes) -> tuple[list[bytes], list[bytes]]:
    """The lines, and their ends."""
    lines = text.splitlines()
    return lines, [w[len(line) :] for line, w in zip(lines, text.splitlines(True), strict=True)]


def with_line_ends(text: bytes, model: bytes) -> bytes:
    """Ends each line as its counterpart in the model does, and a new line as most do there."""
    model_lines, model_ends = split_lines(model)
    kinds = Counter(filter(None, model_ends))
    if len(kinds) < 2 and b"\r" not in kinds:
        return text
    lines, own_ends = split_lines(text)
    ends = [kinds.most_common(1)[0][0]] * len(lines)
    steps = SequenceMatcher(None, model_lines, lines).get_opcodes() if len(kinds) > 1 else []
    for _, start, stop, first, last in steps:
        for there, here in zip(range(start, stop), range(first, last), strict=False):
            ends[here] = model_ends[there] or ends[here]
    for index in range(1, len(lines)):  # a CR and an empty line's LF would be one line end
        if ends[index - 1] + lines[index] + ends[index] == b"\r\n":
            ends[index] = b"\r"
    return b"".join(a + (own and b) for a, b, own in zip(lines, ends, own_ends, strict=True))
