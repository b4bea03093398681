"""Makes the outputs that a change bears on look old, for the build systems that go by sources' times alone.

Make and setuptools build nothing again just because a build file changed. Only times are set: no byte is changed.
"""

import contextlib
import os
from collections.abc import Iterable

from symscope.fix.patching import BuildChange
from symscope.project.vendoring import is_inside

# In 1980, since a wheel cannot hold an earlier time.
_LONG_AGO = 316_000_000


def outdate(changes: Iterable[BuildChange]) -> None:
    for change in changes:
        root = os.path.realpath(change.project.root)
        for path in change.project.untracked_outputs(change.target, with_objects=change.needs_recompiling):
            if is_inside(os.path.realpath(path), root) and os.path.isfile(path):
                with contextlib.suppress(OSError):
                    os.utime(path, (_LONG_AGO, _LONG_AGO))
