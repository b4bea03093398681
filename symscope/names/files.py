"""How library files are named, and which file a linker takes for a name."""

import re
from functools import lru_cache

from symscope.model.binary import file_name
from symscope.model.target import Toolchain

OBJECT_SUFFIXES = (".o", ".obj")

_LIBRARY_FILE = re.compile(r"(.+?)(?:\.dll\.a|\.a|\.so(?:\.[\w.]+)?|(?:\.[\d.]+)?\.(?:dylib|tbd)|\.(?i:lib|dll|pyd))")
_SEARCHED_NAMES: dict[Toolchain, tuple[str, ...]] = {
    "gnu": ("lib{}.so", "lib{}.a"),
    "apple": ("lib{}.tbd", "lib{}.dylib", "lib{}.a"),
    "mingw": ("lib{}.dll.a", "{}.dll.a", "lib{}.a", "{}.lib", "lib{}.lib", "lib{}.dll", "{}.dll"),
    "msvc": ("{}.lib",),
}


def is_library_name(name: str) -> bool:
    return _LIBRARY_FILE.fullmatch(name) is not None


@lru_cache(maxsize=1 << 14)
def stem_of(name: str) -> str:
    """Reduce a library to its stem: `c10` for `-lc10`, `libc10.so.2`, `C:\\lib\\C10.lib` or `c10.dll`."""
    if name.startswith("-framework "):
        return name.partition(" ")[2]
    if name.startswith("-l") and not name.startswith("-l:"):
        return name[2:].removesuffix(".lib")
    name = file_name(name.removeprefix("-l:"))
    match = _LIBRARY_FILE.fullmatch(name)
    if match is None:
        return name
    return match[1].lower() if name.lower().endswith((".lib", ".dll", ".pyd")) else match[1].removeprefix("lib")


def files_for(written: str, toolchain: Toolchain, *, static_only: bool = False) -> tuple[str, ...]:
    """The file names that a linker tries in each folder for an input, in its order."""
    if written.startswith("-l:"):
        return (written[3:],)
    if not written.startswith("-l"):
        name = file_name(written)
        return (name + ".lib",) if toolchain == "msvc" and "." not in name else (name,)
    names = [pattern.format(written[2:]) for pattern in _SEARCHED_NAMES[toolchain]]
    is_shared = (".so", ".dll", ".dll.a", ".dylib", ".tbd")
    return tuple(name for name in names if not (static_only and name.endswith(is_shared)))


def short_option(name: str, toolchain: Toolchain) -> str | None:
    """Spell a file as `-lfoo`, if that is a way to ask for it."""
    for pattern in _SEARCHED_NAMES[toolchain]:
        prefix, suffix = pattern.split("{}")
        if name.startswith(prefix) and name.endswith(suffix) and len(name) > len(prefix + suffix):
            return "-l" + name[len(prefix) : -len(suffix)]
    return None


def usual_file(stem: str, toolchain: Toolchain) -> str:
    """What a library that is not at hand is probably called. A framework has its name already."""
    if stem.endswith(".framework"):
        return stem
    return {"gnu": "lib{}.so", "apple": "lib{}.dylib", "mingw": "lib{}.a", "msvc": "{}.lib"}[toolchain].format(stem)


def is_header(name: str) -> bool:
    return name.lower().endswith((".h", ".hh", ".hpp", ".hxx"))


def without_member(origin: str) -> str:
    """Drop the archive member: `libx.a` for `libx.a(y.o)` and Apple's `libx.a[2](y.o)`."""
    return re.sub(r"(?:\[\d+\])?\([^()]*\)$", "", origin)


def is_compilers_archive(origin: str) -> bool:
    """Whether this is one of the archives of helpers that a compiler links into every binary, hidden."""
    return re.fullmatch(r"gcc(?:_eh)?|gcov|\w+_nonshared|clang_rt\..+", stem_of(without_member(origin))) is not None


def is_library_origin(origin: str) -> bool:
    """Whether a reference comes from a built library, rather than from an object of this build."""
    return is_library_name(file_name(without_member(origin)))
