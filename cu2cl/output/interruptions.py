"""Lets a block tidy up before Ctrl-C, SIGTERM or a hang-up takes its usual course."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_USUAL = (signal.SIG_DFL, signal.default_int_handler)


@contextlib.contextmanager
def interruptions() -> Iterator[Callable[[], None]]:
    """A signal raises an exception in the block, or waits for its end once the block says so."""
    caught: list[int] = []
    deferred = False

    def defer() -> None:
        nonlocal deferred
        deferred = True

    def catch(number: int, _: object) -> None:
        caught.append(number)
        if not deferred:
            defer()
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _SIGNALS if is_main and signal.getsignal(number) in _USUAL]
    before = {number: signal.signal(number, catch) for number in numbers}
    try:
        yield defer
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
