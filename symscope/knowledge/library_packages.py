"""The package that a library file belongs to, and in which of its releases."""

import re
from collections.abc import Iterator
from functools import lru_cache

from symscope.knowledge.data_files import load_data
from symscope.knowledge.packages import packages
from symscope.model.package import KnownFile, Package
from symscope.names.files import stem_of

_LONGEST_NAME = 200
_MINGW_RUNTIME = r"(?i)lib(?:stdc\+\+|gcc_s_\w+|winpthread|gomp)-\d+\.dll$"


@lru_cache(maxsize=1024)
def package_of_library(stem: str) -> Package | None:
    """The C and C++ runtimes are left out, as their parts share libraries."""
    return next((package for package in _owners(stem) if not package.is_runtime and package.role != "system"), None)


def known_file(name: str) -> KnownFile | None:
    """`name` is a soname, a DLL's or an archive's name, or `-lfoo`."""
    as_on_linux = re.sub(r"((?:\.\d+){1,4})\.dylib$", r".so\1", name.lower())
    if row := load_data("library_files").get(as_on_linux):
        package_name, library, releases, install = row
        package = packages()[package_name]
        return KnownFile(package, library, tuple(releases) or _release_in(name, package), install)
    if (owner := next(_owners(stem := stem_of(name)), None)) is None:
        return None
    called = owner.library_called(stem)
    # A versioned name is one release's, and the index lacks it. A plain one is what any release is linked by.
    is_plain = called is not None and not re.search(r"\.so\.|\d\.dylib$", name)
    releases = () if called and called.stem == stem and is_plain else _release_in(name, owner)
    return KnownFile(owner, called.stem if called else None, releases, is_indexed=is_plain and not releases)


def is_toolchain_library(name: str) -> bool:
    """Whether a library comes with the system or the compiler, whose makers keep its interface the same."""
    known = known_file(name)
    if known is None:
        return re.match(_MINGW_RUNTIME, name) is not None
    return known.package.is_runtime or known.package.role in ("system", "openmp", "instrumentation")


def _release_in(name: str, package: Package) -> tuple[str, ...]:
    marked = re.search(package.file_release, name, re.IGNORECASE) if package.file_release else None
    return (".".join(str(int(number[:9])) for number in marked.groups() if number),) if marked else ()


def _owners(stem: str) -> Iterator[Package]:
    """One that has the very stem comes before those that have it as an alias."""
    known = packages().values() if len(stem) <= _LONGEST_NAME else ()
    yield from (package for package in known if stem in package.libraries)
    yield from (package for package in known if package.library_called(stem))
    yield from (package for package in known if package.owns(stem))
