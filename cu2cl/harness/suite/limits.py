"""Amounts of time and memory as people write them. A `ValueError` says what was expected."""

import math
import re

DEFAULT_SECONDS = 1800.0
_LONGEST_SECONDS = 1e6  # the system's timers overflow not far above it
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


def seconds(value: object) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 < number <= _LONGEST_SECONDS:
        raise ValueError("a number of seconds above 0 and up to a million")
    return number


def size(value: object) -> int:
    """Bytes, from a number with or without a binary unit."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?(?:([KMGT])I?)?B?", str(value).upper())
    amount = int(float(match[1]) * _UNITS[match[2] or ""]) if match else 0
    if amount < 1:
        raise ValueError("a size such as 512M or 4G")
    return amount


def size_text(amount: int) -> str:
    unit = next((unit for unit in "TGMK" if amount >= _UNITS[unit]), "")
    return f"{amount / _UNITS[unit]:.4g} {unit}iB" if unit else f"{amount} bytes"
