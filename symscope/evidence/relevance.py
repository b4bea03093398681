"""Whether a library's name is the wanted one or a namesake. The system's libraries export `init` and `compress`."""

import re
from collections.abc import Sequence

from symscope.evidence.context import LinkContext
from symscope.knowledge import symbol_index
from symscope.knowledge.library_packages import package_of_library
from symscope.knowledge.package_names import import_library_of, package_of_c_name
from symscope.libraries.entry import Entry
from symscope.libraries.match.exact import Definition
from symscope.libraries.match.nearest import Near
from symscope.libraries.name_table import encoded
from symscope.model.binary import file_name
from symscope.model.candidate import Candidate, LibraryFacts, Ownership
from symscope.model.facts import SymbolFacts
from symscope.model.grouping import grouped
from symscope.model.package import Package
from symscope.model.signature import Signature
from symscope.names.difference import has_only_c_types
from symscope.names.namesakes import is_everyday_word

_C_LIBRARIES = ("c", "m", "System")
_EVERYDAY_PREFIXES = ("hash", "list", "str", "string", "file", "log", "get", "set", "read", "write", "is", "parse")
_SMALLEST_FAMILY = 5
_LARGE_FAMILY = 25
# A family that is not large holds at least one in this many of its library's names.
_FAMILY_SHARE = 20
# A library with this many bytes of names may well bundle someone else's code.
_BUNDLING_SIZE = 50_000
_LONGEST_EVERYDAY_NAME = 7
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"


def ownership_of_definition(context: LinkContext, symbol: SymbolFacts, definition: Definition) -> Ownership:
    library, package = context.library(definition.entry), symbol.package
    if package is None:
        is_vouched_for = library.origin != "system" or library.target.platform == "pe" or context.link.at_load_time
        is_marked = symbol.signature.scope or symbol.signature.special or any(s.version for s in definition.symbols)
        is_meant = is_vouched_for or is_marked or _is_in_family(symbol.signature, definition.name, definition.entry)
        return "owner" if is_meant or package_of_library(library.stem) else "unclear"
    # libc has pthread and dl only since glibc 2.34. A link that lacks them has an older one, and needs their own.
    if library.stem == "c" and package.link.get("gnu", "c") != "c" and context.link.tool != "objects":
        return "stranger"
    is_rivals = any(rival.owns(library.stem) for rival in symbol.rivals)
    return "owner" if is_rivals else ownership_in_package(package, library, definition.entry)


def ownership_of_twin(context: LinkContext, symbol: SymbolFacts, near: Near) -> Ownership:
    library, signature = context.library(near.entry), symbol.signature
    is_reshaped = not near.aspects.isdisjoint(("template-arguments", "parameters", "qualifiers", "result"))
    if signature.root == "std" and symbol.package is None and not library.is_own:
        # Every library has some instances of the standard templates.
        return "stranger" if is_reshaped or library.origin == "system" else "leak"
    if library.origin == "system" and not _stands_out(signature, near, is_reshaped):
        return "stranger"
    if "linkage" in near.aspects:
        return _ownership_across_languages(context, symbol, near, library)
    if library.origin == "hint":
        # A linker offers any name that looks alike.
        is_look_alike = "versioned-name" in near.aspects if signature.scheme == "c" else is_reshaped and symbol.package
        return "stranger" if is_look_alike else "owner"
    return ownership_in_package(symbol.package, library, near.entry) if symbol.package else "owner"


def ownership_in_package(package: Package, library: LibraryFacts, entry: Entry) -> Ownership:
    if package.owns(library.stem):
        return "owner"
    if package.role in ("c-runtime", "cxx-runtime", "openmp") or library.origin == "system":
        return "stranger"
    is_bundled = re.search(r"-[0-9a-f]{8}", library.stem) or entry.size_of_names > _BUNDLING_SIZE
    return "leak" if is_bundled and not library.is_own else "owner"


def _ownership_across_languages(
    context: LinkContext, symbol: SymbolFacts, near: Near, library: LibraryFacts
) -> Ownership:
    """A C name has no parameters to compare, so any function of that name looks like its twin."""
    wanted, existing = near.difference.wanted, near.difference.existing
    package = package_of_c_name(wanted.name)
    is_systems = (package is not None and package.role == "c-runtime") or (
        context.target.platform == "pe" and import_library_of(wanted.name) is not None
    )
    is_own_object = library.kind == "object" and library.origin != "hint"
    # An everyday word of some package's is the user's own where their files have its twin, but a hint is too little.
    is_systems = is_systems or (library.origin == "hint" and bool(symbol_index.providers_of("symbol", wanted.name)))
    if library.stem in _C_LIBRARIES or ((is_systems or (package and wanted.scheme == "c")) and not is_own_object):
        return "stranger"
    if is_own_object and _imports(context, symbol, near.name):
        return "stranger"  # One file uses both, so it declares two functions.
    cxx_side = existing if wanted.scheme == "c" else wanted
    if cxx_side.parameters and not has_only_c_types(cxx_side):
        # C cannot write such a function, though C++ can give it a C name.
        return "unclear" if library.is_own and package is None else "stranger"
    known = package_of_library(library.stem) if is_everyday_word(wanted.name) and not is_own_object else None
    return "unclear" if known and not known.needs_extern_c else "owner"


def _imports(context: LinkContext, symbol: SymbolFacts, name: str) -> bool:
    """Whether an object that wants this symbol imports that name too."""
    users = set(map(file_name, symbol.reference.origins))
    binaries = filter(None, (entry.read() for entry in context.path.objects if entry.name in users))
    return any(imported.name == name for binary in binaries for imported in binary.imports)


def coincidences(context: LinkContext, symbols: Sequence[SymbolFacts]) -> set[Candidate]:
    """The definitions in the system's libraries that could be there by chance, as ncurses has `clear`.

    A library is meant if one of its matches is telling, if two are in its family of names, or if there are many.
    """
    if context.link.at_load_time or context.target.platform == "pe":
        return set()
    pairs = ((s, c) for s in symbols for c in s.found if c.library.origin == "system" and not c.library.is_linked)
    doubted: set[Candidate] = set()
    for library, matches in grouped(pairs, lambda pair: pair[1].library).items():
        if len(matches) >= _SMALLEST_FAMILY or any(_is_telling(symbol) for symbol, _ in matches):
            continue
        entry = context.entry(library)
        family = [s.signature.name for s, c in matches if _is_in_family(s.signature, c.name, entry)]
        if len(family) < 2 and not any(len(re.findall(_WORD, name)) > 2 for name in family):
            doubted.update(candidate for _, candidate in matches)
    return doubted


def _is_telling(symbol: SymbolFacts) -> bool:
    """Whether the user can hardly have a function of their own by this name."""
    signature = symbol.signature
    return bool(symbol.package or signature.scope or signature.special or symbol.library_user)


def _stands_out(signature: Signature, near: Near, is_reshaped: bool) -> bool:
    """Whether a near miss means anything among a system's half a million names."""
    if "scope" in near.aspects or (is_reshaped and not signature.scope):
        return False
    is_distinctive = bool(signature.scope) or len(signature.name) > _LONGEST_EVERYDAY_NAME
    return is_distinctive or _is_in_family(near.difference.existing, near.name, near.entry)


def _is_in_family(signature: Signature, stored_name: str, entry: Entry) -> bool:
    """Whether the name is called after its library, or begins or ends as many of the library's do."""
    prefix = re.match(r"_*(?:[A-Z]+(?![a-z])|[A-Z]?[a-z]*)", signature.name)
    word, stem = prefix[0] if prefix else "", entry.stem.lower()
    if (len(stem) > 2 and stem in signature.name.lower()) or (len(word) > 1 and stem.startswith(word.lower())):
        return True
    names = entry.names()
    start = b"\0" + encoded(stored_name.partition(signature.name)[0] + word)
    family = names.count(start) if word and word not in _EVERYDAY_PREFIXES else 0
    # ICU ends its names with its release, and Fortran with an underscore.
    if suffix := re.search(r"_\d*$", signature.name):
        family = max(family, names.count(encoded(suffix[0]) + b"\0"))
    return family >= min(max(_SMALLEST_FAMILY, names.count(0) // _FAMILY_SHARE), _LARGE_FAMILY)
