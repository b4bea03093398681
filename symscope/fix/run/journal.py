"""Writes build files so that they can always be put back: by this run or, after a kill, by the user."""

import contextlib
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Mapping

from symscope.fix.run.leftovers import ABSENT, FOLDER, IGNORE_FILE, PARTIAL, SAVED, is_direct
from symscope.fix.run.locks import Locks
from symscope.fix.unified_diff import from_here
from symscope.formats.source import os_reason
from symscope.libraries.optional_files import contents
from symscope.model.errors import InputError
from symscope.project.vendoring import is_inside


class Journal:
    """Every path is real, and empty contents stand for a file that does not exist. A refusal is an `InputError`."""

    def __init__(self, locks: Locks) -> None:
        self.originals: dict[str, bytes] = {}
        """Of every file that was written."""
        self._locks = locks
        self._roots: list[str] = []
        self._written: dict[str, bytes] = {}
        self._saved: dict[str, str] = {}
        self._folders: list[str] = []

    def claim(self, roots: Iterable[str]) -> list[str]:
        """Lock the projects whose files may be written. Returns those that are new to this journal."""
        new = [root for root in dict.fromkeys(roots) if root not in self._roots]
        for root in new:
            self._locks.take(root)
        self._roots += new
        return new

    def write(self, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> None:
        """Make `after` the only change: a file that was written earlier and is not in it goes back to its original."""
        wanted = self.originals | dict(after)
        current = dict(before) | self._written
        changing = [path for path in wanted if wanted[path] != current[path]]
        for path in changing:
            self._check(path, current[path])
        for path in changing:
            if path not in self.originals:
                self._save(path, before[path])
        for path in changing:
            self._replace(path, wanted[path])

    def edited(self) -> list[str]:
        """The changed files that someone else has changed since."""
        return [path for path in self._changed() if not _holds(path, self._written[path])]

    def restore(self) -> list[str]:
        """Put every file back. Returns a sentence for each that is not, and keeps only the originals of those."""
        left = {}
        for path in self._changed():
            try:
                if not _holds(path, self.originals[path]):
                    self._replace(path, self.originals[path])
            except InputError as error:
                left[path] = f"{error}. {self._whereabouts(path)}"
        for path in self._saved.keys() - left.keys():
            _remove(self._saved[path])
        self._remove_folders(sparing=[self._saved[path] for path in left])
        return list(left.values())

    def keep(self) -> None:
        """Leave the files as they are, and drop their originals."""
        self._remove_folders(sparing=[])
        self._written, self.originals, self._saved = {}, {}, {}

    def _changed(self) -> list[str]:
        return [path for path, data in self._written.items() if data != self.originals[path]]

    def _root_of(self, path: str) -> str:
        root = next((root for root in self._roots if is_inside(path, root)), None)
        if root is None or not is_direct(path):
            raise InputError(from_here(path), "is outside the project or behind a link, so it is left alone")
        return root

    def _check(self, path: str, expected: bytes) -> None:
        self._root_of(path)
        if not _holds(path, expected):
            raise InputError(from_here(path), "was edited meanwhile, so it is left alone")
        if expected and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
            raise InputError(from_here(path), "is read-only, so it is left alone")

    def _save(self, path: str, original: bytes) -> None:
        """Have the original on the disk, with every folder that leads to it."""
        root = self._root_of(path)
        folder = os.path.join(root, FOLDER)
        saved = os.path.join(folder, os.path.relpath(path, root)) + (SAVED if original else ABSENT)
        try:
            if folder not in self._folders:
                os.mkdir(folder)
                self._folders.append(folder)
            if not is_direct(saved):
                raise InputError(from_here(folder), "is behind a link, so it cannot hold the originals")
            os.makedirs(os.path.dirname(saved), exist_ok=True)
            _write_atomically(os.path.join(folder, IGNORE_FILE), b"*\n")
            _write_atomically(saved, original, like=path)
            parent = saved
            while is_inside(parent := os.path.dirname(parent), folder):
                _sync_folder(os.path.dirname(parent))
        except OSError as error:
            raise InputError(from_here(folder), f"cannot hold the originals: {os_reason(error)}") from None
        self._saved[path] = saved
        self.originals[path] = self._written[path] = original

    def _replace(self, path: str, data: bytes) -> None:
        """The file gets the present time, also when it is restored, so that the build system reads it again."""
        try:
            self._check(path, self._written[path])
            if data:
                _write_atomically(path, data, like=path, last_look=lambda: self._check(path, self._written[path]))
            else:
                os.remove(path)
                _sync_folder(os.path.dirname(path))
        except OSError as error:
            raise InputError(from_here(path), f"cannot be written: {os_reason(error)}") from None
        self._written[path] = data

    def _whereabouts(self, path: str) -> str:
        if not self.originals[path]:
            return "It was not there before the patch"
        # The command itself may have deleted the saved copy, as `git clean` does.
        if not _holds(self._saved[path], self.originals[path]):
            with contextlib.suppress(InputError):
                self._save(path, self.originals[path])
        if _holds(self._saved[path], self.originals[path]):
            return f"It may still hold the patch, and its original is {from_here(self._saved[path])}"
        return "It may still hold the patch, and its original could not be kept"

    def _remove_folders(self, sparing: list[str]) -> None:
        for folder in self._folders:
            if is_direct(folder) and not any(is_inside(path, folder) for path in sparing):
                shutil.rmtree(folder, ignore_errors=True)
                _sync_folder(os.path.dirname(folder))


def _holds(path: str, data: bytes) -> bool:
    return contents(path) == data if data else not os.path.lexists(path)


def _write_atomically(path: str, data: bytes, like: str = "", last_look: Callable[[], None] | None = None) -> None:
    """Write beside the file, with the mode and owner of `like`, and rename. `last_look` may still refuse."""
    partial = path + PARTIAL
    file = open(partial, "xb")  # noqa: SIM115
    try:
        with file:
            if os.path.exists(like):
                _copy_permissions(os.stat(like), partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if last_look:
            last_look()
        os.replace(partial, path)
    finally:
        _remove(partial)
    _sync_folder(os.path.dirname(path))


def _copy_permissions(status: os.stat_result, path: str) -> None:
    """As far as this user and this file system allow."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.chown(path, status.st_uid, status.st_gid)
    with contextlib.suppress(OSError):
        os.chmod(path, stat.S_IMODE(status.st_mode))


def _sync_folder(folder: str) -> None:
    """Make a rename outlast a power cut. Windows cannot open a folder for this."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove(path: str) -> None:
    if is_direct(path):
        with contextlib.suppress(OSError):
            os.remove(path)
