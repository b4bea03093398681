"""Holds back Ctrl-C and its like, so that they stop a run only where it is safe to."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_STOPPING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK") if hasattr(signal, name)
]


class Interrupted(BaseException):
    """A signal has asked the run to stop."""


class Interrupts:
    """Inside `with`, a signal is only noted. No write or restore is cut short, however many arrive."""

    def __init__(self) -> None:
        self.received = 0
        """The number of the first signal."""
        self._raises = False

    def __enter__(self) -> "Interrupts":
        # A signal that is ignored stays so, for the command too: that is how `nohup` works.
        heeded = [number for number in _STOPPING if signal.getsignal(number) != signal.SIG_IGN]
        self._handlers = {number: signal.signal(number, self._note) for number in heeded}
        return self

    def __exit__(self, *error: object) -> None:
        # After one signal the process is on its way out, and a second must not cut the last words short.
        for number, handler in self._handlers.items():
            signal.signal(number, signal.SIG_IGN if self.received else handler)

    @property
    def status(self) -> int:
        return 128 + self.received

    def check(self) -> None:
        if self.received:
            raise Interrupted

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Let a signal raise `Interrupted` at once, around long work that changes nothing."""
        self._raises = True
        try:
            self.check()
            yield
        finally:
            self._raises = False

    def _note(self, number: int, frame: object) -> None:
        self.received = self.received or number
        if self._raises:
            self._raises = False
            raise Interrupted
