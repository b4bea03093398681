"""Stops a command and every process that it started."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil  # type: ignore[import-untyped, unused-ignore]

_GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.02


def stop_tree(child: "subprocess.Popen[bytes]", number: int) -> None:
    """Pass the signal on, then terminate, then kill. Each step leaves time to delete a half-written output."""
    tree: set[psutil.Process] = set()
    if child.poll() is None:
        with contextlib.suppress(psutil.Error):
            tree.add(psutil.Process(child.pid))
    passed_on = [] if _came_from_terminal(number) else [number]
    last = getattr(signal, "SIGKILL", signal.SIGTERM)  # Windows has only the one.
    for signals in (passed_on, [signal.SIGTERM], [last]):
        tree = _living(tree)
        for process in tree:
            for one in signals:
                with contextlib.suppress(psutil.Error):
                    process.send_signal(one)
        deadline = time.monotonic() + _GRACE_SECONDS
        while (tree := _living(tree)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
    with contextlib.suppress(OSError):
        child.kill()
    child.poll()


def _living(known: set[psutil.Process]) -> set[psutil.Process]:
    """Those that still run, with all their descendants. One whose parent has died stays known."""
    living: set[psutil.Process] = set()
    for process in sorted(known, key=lambda one: one.pid):
        with contextlib.suppress(psutil.Error):
            if process not in living and process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living |= {process, *process.children(recursive=True)}
    return living


def _came_from_terminal(number: int) -> bool:
    """Whether the command has had the signal already. A second Ctrl-C would cut its own cleaning short."""
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return number in (signal.SIGINT, signal.SIGQUIT) and os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
