"""Makes any text fit for XML and HTML, which have no way to hold some characters."""

import re

_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def legal(text: str) -> str:
    """Spells such characters out, as `\\x1b`. Escaping the markup's own signs is a later step."""
    return _FORBIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
