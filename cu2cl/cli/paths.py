"""A path given on the command line."""

import argparse
from pathlib import Path


def as_path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)
