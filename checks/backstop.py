"""A last resort against a symbolic computation that does not end."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType


class Overran(BaseException):
    """Not an `Exception`, so that no library's handler swallows it."""


@contextlib.contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raise `Overran` after so much CPU time. Signals reach only the main thread, and only on POSIX."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(_signal: int, _frame: FrameType | None) -> None:
        raise Overran

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
