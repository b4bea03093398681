"""Reads the `.d` files in which compilers list what a compile included."""

import os
import re

from symscope.formats.source import is_share_or_device
from symscope.project.build_text import read_text


def prerequisites(path: str, base: str) -> list[str]:
    """Those of the file's first rule, as absolute paths. `base` is where the compiler ran."""
    rule = read_text(path).replace("\\\n", " ").partition("\n")[0]
    words = re.findall(r"(?:\\[ #]|\S)+", rule.partition(": ")[2])
    return [absolute(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word), base) for word in words]


def absolute(path: str, base: str) -> str:
    """Empty for a share or a device, which a record must not lead to."""
    whole = os.path.normpath(path if path[:1] == os.sep == "/" else os.path.join(base, path))
    return "" if is_share_or_device(whole) else whole
