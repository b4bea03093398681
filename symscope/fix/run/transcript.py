"""A copy of a command's output for the diagnosis, of bounded size."""

import contextlib
import io
import tempfile
import threading
from typing import Any, BinaryIO

_HEAD_BYTES = 4 << 20
_TAIL_BYTES = 32 << 20
_BLOCK_BYTES = 1 << 20


class Transcript:
    """A nameless temporary file. When it grows too long, it keeps its start and its end."""

    def __init__(self) -> None:
        self.is_whole = True
        self._is_finished = False
        self._lock = threading.Lock()
        self._file: BinaryIO
        try:
            self._file = tempfile.TemporaryFile(buffering=0)  # type: ignore[assignment, unused-ignore]  # noqa: SIM115
        except OSError:
            self._file = io.BytesIO()

    def add(self, data: bytes) -> None:
        with self._lock:
            if self._is_finished:
                return
            try:
                self._file.write(data)
                if self._file.tell() > _HEAD_BYTES + 2 * _TAIL_BYTES:
                    self._drop_middle()
            except OSError:
                self._start_again()

    def reader(self, heading: bytes = b"") -> BinaryIO:
        """The copy from its start, after a heading. Nothing more is added."""
        with self._lock:
            self._is_finished = True
            self._file.seek(0)
        return io.BufferedReader(_Joined(io.BytesIO(heading), self._file))

    def close(self) -> None:
        with self._lock:
            self._is_finished = True
            self._file.close()

    def _drop_middle(self) -> None:
        self.is_whole = False
        end = self._file.tell()
        self._file.seek(_HEAD_BYTES)
        self._file.write(b"\n")
        for offset in range(0, _TAIL_BYTES, _BLOCK_BYTES):
            self._file.seek(end - _TAIL_BYTES + offset)
            block = self._file.read(_BLOCK_BYTES)
            self._file.seek(_HEAD_BYTES + 1 + offset)
            self._file.write(block)
        self._file.truncate()

    def _start_again(self) -> None:
        """Make room for the end of the output, on a full disk."""
        self.is_whole = False
        with contextlib.suppress(OSError):
            self._file.seek(0)
            self._file.truncate()


class _Joined(io.RawIOBase):
    def __init__(self, first: BinaryIO, second: BinaryIO) -> None:
        self._first, self._second = first, second

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._first.read(len(buffer)) or self._second.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
