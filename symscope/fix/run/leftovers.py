"""The folder of originals: its layout, and what one that was left behind says.

For the project's `src/CMakeLists.txt` it holds `src/CMakeLists.txt.original`, and for a new `build.rs` an empty
`build.rs.absent`. A cloned repository could carry such a folder, so it is only ever described, never acted on.
"""

import os
from collections.abc import Iterator
from itertools import islice

from symscope.libraries.optional_files import contents, entries
from symscope.model.run import Leftover

FOLDER = ".symscope-originals"
SAVED, ABSENT, PARTIAL = ".original", ".absent", ".symscope-partial"
IGNORE_FILE = ".gitignore"

_MOST_ENTRIES = 500


def leftover_in(root: str) -> Leftover | None:
    folder = os.path.join(root, FOLDER)
    if not os.path.lexists(folder):
        return None
    if not is_direct(folder) or not os.path.isdir(folder):
        return Leftover(folder, is_understood=False)
    found = list(islice(_tree(folder), _MOST_ENTRIES))
    is_understood = len(found) < _MOST_ENTRIES
    copies: list[tuple[str, str]] = []
    created: list[str] = []
    for saved in found:
        name, ending = os.path.splitext(os.path.relpath(saved, folder))
        path = os.path.join(root, name)
        if not is_direct(saved):
            is_understood = False
        elif os.path.isdir(saved) or name == IGNORE_FILE or ending == PARTIAL:
            continue
        elif ending not in (SAVED, ABSENT) or not is_direct(path) or ".git" in name.lower().split(os.sep):
            is_understood = False
        else:
            if ending == SAVED and contents(saved) != contents(path):
                copies.append((saved, path))
            new = [path + PARTIAL, path] if ending == ABSENT else [path + PARTIAL]
            created += filter(os.path.isfile, new)
    return Leftover(folder, tuple(copies), tuple(created), is_understood)


def is_direct(path: str) -> bool:
    """Whether an absolute path leads through no link."""
    return os.path.normcase(os.path.realpath(path)) == os.path.normcase(path)


def _tree(top: str) -> Iterator[str]:
    folders = [top]
    while folders:
        folder = folders.pop()
        for path in (os.path.join(folder, name) for name in entries(folder)):
            yield path
            if is_direct(path) and os.path.isdir(path):
                folders.append(path)
