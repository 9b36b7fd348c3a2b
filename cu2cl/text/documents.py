"""What the readers of JSON documents share, since any value in one may be of any type."""

import json
import os

# What parsing a damaged document raises, or taking its values for those that should be there.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def system_text(value: object) -> str:
    """A string that can be a path or an argument of a program. Raises `ValueError`."""
    if not isinstance(value, str) or b"\0" in os.fsencode(value):
        raise ValueError(f"{json.dumps(value)} cannot be a path or an argument")
    return value
