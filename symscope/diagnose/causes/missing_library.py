"""`missing-library`: a library defines the symbol, and the link does not have that library."""

import re
from collections.abc import Iterator

from symscope.diagnose.by_name import missing_because, packages_missing_because
from symscope.diagnose.confidence import may_be_namesake
from symscope.diagnose.cures import (
    add_source,
    by_default,
    for_builders,
    import_first,
    match_release,
    provided_that,
    requester,
)
from symscope.diagnose.indexed_libraries import (
    file_title,
    if_linked_already,
    if_not_found,
    link_known,
    linked_of,
    rival_packages,
    table_of_known,
)
from symscope.diagnose.installing import development_files
from symscope.diagnose.link_line import defined, in_situation, links, named_by_linker
from symscope.diagnose.linking import link_providers, static_macro
from symscope.diagnose.loaded_copies import in_load_situation
from symscope.diagnose.own_sources import own_declaration
from symscope.diagnose.releases import dating, recent_release
from symscope.diagnose.twins import split
from symscope.diagnose.wording import Matches, Subject, libraries, names, quoted, sample, subject, table
from symscope.model.binary import file_name
from symscope.model.claim import Claim, Proof, proofs
from symscope.model.edit import Edit
from symscope.model.edit_kinds import Configure, DropArgument, Link, LinkPackage, Manual
from symscope.model.facts import Facts, SymbolFacts
from symscope.model.phrases import by_number, count, listed
from symscope.names.files import is_compilers_archive, stem_of, usual_file, without_member

_INDIRECT = "A library that you link depends on it, but your own code may use only those that you name."
_ALWAYS_INSTALLED = ("m", "dl", "rt", "pthread", "util", "resolv", "stdc++", "gcc_s", "gomp", "atomic", "z")
_HERE = "this environment"


def unlinked_library(facts: Facts) -> Iterator[Claim]:
    """A library at hand, or in the toolchain's folders, has the very name."""
    named, unlinked = named_by_linker(facts), in_situation(facts, "unlinked")
    placeholders = [release.placeholder.name for release in facts.releases.values() if release.placeholder]
    for is_namesake, matches in split(unlinked, lambda s, c: c.ownership == "unclear" and s not in named).items():
        stated = [symbol for symbol in matches if symbol in named]
        complaints = [complaint for symbol in stated for complaint in named[symbol]]
        edits, rival = link_providers(facts, matches), None
        if is_namesake:
            edits = [*by_default("if you mean to use that library", edits), add_source(matches)]
        elif runtime_only := development_files(facts, matches):
            edits = [*provided_that("if you can install packages", runtime_only), *by_default("otherwise", edits)]
        elif facts.project is None and (underlinked := _own_shared_users(facts, matches)):
            order = f"Link {underlinked} with {libraries(matches)}, which it needs."
            edits = [Manual("rebuild", underlinked, order, when="if you can"), *by_default("otherwise", edits)]
        static = [c.library.name for symbol in matches for c in symbol.found if c.obstacle == "no-import-form"]
        if others := _in_rival_package(matches):
            rival = f"{others:has} these names too, and nothing shows whose headers were used."
        if static and facts.link.command is None:
            rival = f"You may be linking the static {static[0]}, which has the names without __imp_."
            edits.append(static_macro(next(iter(matches)).package, static[0]))
        hidden = {symbol: c for symbol in matches for c in symbol.found if c.obstacle == "hidden"}
        doubted = defined({s: matches[s] for s in hidden}, f"{libraries(hidden):has} {names(hidden)} too, but hidden.")
        if hidden:
            export = f"Export {names(hidden)} from {libraries(hidden)} instead, and rebuild it."
            edits.append(Manual("edit-source", names(hidden), export, when="if that one is meant"))
        yield Claim(
            "missing-library",
            defined(matches, rival) | doubted | proofs("stated", [*complaints, *stated]),
            _needs(facts, [candidate.library.link_name for candidate in matches.values()]) + _after(facts, matches),
            edits,
            [
                *table(matches),
                *(f"{one} exports only a placeholder, so linking it resolves none of these." for one in placeholders),
                _INDIRECT if stated else "",
                own_declaration(facts, matches),
            ],
            advice=_runtime_advice(facts, list(matches)),
        )


def only_a_dependency(facts: Facts) -> Iterator[Claim]:
    """The linker names a library that it saw only as another's dependency."""
    for symbol, complaints in named_by_linker(facts).items():
        is_left_to_other_rules = bool(symbol.providers if symbol else facts.all_symbols)
        if is_left_to_other_rules:
            continue
        path, symbols = complaints[0].subject, [symbol] if symbol else []
        # Elsewhere the name without a version needs a development package, which may not be installed.
        edit = Link(usual_file(stem_of(path), facts.toolchain) if stem_of(path) in _ALWAYS_INSTALLED else path)
        found = proofs("stated", [*complaints, *filter(facts.asks, symbols)])
        summary, evidence = f"{file_name(path)} is not on the link line", [*quoted(complaints, 1), _INDIRECT]
        yield Claim("missing-library", found, summary, [edit], evidence, advice=_runtime_advice(facts, symbols))


def only_a_shared_library(facts: Facts) -> Iterator[Claim]:
    """A static link stays static, so the shared library is no cure."""
    matches = {symbol: c for symbol in facts.unprovided for c in symbol.obstructed("shared-only")[:1]}
    if matches and (static := facts.link.static_option):
        archives = listed(f"lib{candidate.library.stem}.a" for candidate in matches.values())
        yield Claim(
            "missing-library",
            defined(matches),
            f"the link is {static}, and only a shared library has {by_number(list(matches), 'this', 'these')}",
            [
                Manual("install", archives, f"Install or build {archives}, and add that to the link."),
                *provided_that("if the program need not be static", [DropArgument(static), *links(matches)]),
            ],
            table(matches),
        )


def underlinked(facts: Facts) -> Iterator[Claim]:
    """A shared library may be linked with names left open, and then fails when it is loaded."""
    if matches := in_load_situation(facts, "underlinked"):
        who = requester(facts, matches)
        modules = {symbol.package.module.name for symbol in matches if symbol.package and symbol.package.module}
        yield Claim(
            "missing-library",
            defined(matches, None if facts.trace else f"{who:is} not here, so its link was not seen."),
            f"{who:was} linked without {libraries(matches)}",
            [
                *for_builders(facts, who, link_providers(facts, matches), _HERE),
                *map(import_first, sorted(modules)),
            ],
            table(matches),
            advice="A library that came before the objects on the link line was dropped, and has the same effect.",
        )


def shared_library_lacks_helpers(facts: Facts) -> Iterator[Claim]:
    """A compiler's helpers are hidden, so each shared library needs a copy of its own."""
    symbols = [s for s in facts.symbols if s.reference.hidden and is_compilers_archive(s.reference.expected_in or "")]
    if symbols:
        archive = file_name(without_member(symbols[0].reference.expected_in or ""))
        how = "with --coverage" if symbols[0].has_role("instrumentation") else "through the compiler, without -nostdlib"
        relink = Manual("rebuild", archive, f"Link the shared library that uses {sample(symbols)} again, {how}.")
        summary = f"a shared library in this link was itself linked without {archive}"
        evidence = [f"It leaves {sample(symbols)} open, and the program's own copy is hidden from it."]
        yield Claim("missing-library", proofs("stated", symbols), summary, [relink], evidence)


def known_library(facts: Facts) -> Iterator[Claim]:
    """No library at hand has the name, but the index knows one that does."""
    unlinked = packages_missing_because(facts, "unlinked")
    if not (matches := {symbol: symbol.indexed[0] for some in unlinked.values() for symbol in some}):
        return
    who, files = (
        requester(facts, matches),
        [file_title(facts, symbol, candidate) for symbol, candidate in matches.items()],
    )
    dated = [
        one for package in unlinked if (one := dating(facts, package)).is_narrow or (one.built_for and package.module)
    ]
    edits = link_known(facts, matches)
    edits += if_not_found(facts, unlinked)
    edits += if_linked_already(facts, unlinked)
    if all(may_be_namesake(symbol, Proof("indexed")) for symbol in matches):
        meant = "if you mean to use that library"
        edits = [add_source(matches), *(by_default(meant, [e])[0] if e.when is None else e for e in edits)]
    summary = f"{who:was} linked without {listed(files)}" if facts.link.at_load_time else _needs(facts, files)
    if Configure("shared-sanitizer") in edits:
        summary = f"the link needs {listed(files)}: the compiler does not add a sanitizer's runtime to it"
    unindexed = missing_because(facts, "unindexed")
    alike = [*_of_same_family(facts, matches), *(s for package in unlinked for s in unindexed.get(package, ()))]
    yield Claim(
        "missing-library",
        proofs("indexed", matches) | proofs("shape", alike),
        summary,
        for_builders(facts, who, edits, _HERE),
        [
            *table_of_known(facts, matches),
            *(f"These names are those of {one.range} ({one.extent})." for one in dated),
            rival_packages(list(matches)),
            own_declaration(facts, matches),
            "This is from symscope's index: the library itself was not seen.",
        ],
        advice=_runtime_advice(facts, list(matches))
        or next(
            (f"`--libs` with the lib folder of {p.title} would give the exact fix." for p in unlinked if p.module), ""
        ),
        built_for=dated[0].built_for if dated else None,
    )


def in_a_packages_namespace(facts: Facts) -> Iterator[Claim]:
    """No indexed release has the name, though one has its class or its namespace."""
    unlinked = missing_because(facts, "unlinked")
    for package, symbols in packages_missing_because(facts, "unindexed").items():
        if package in unlinked:
            continue
        who, title = requester(facts, symbols), package.title
        linked = linked_of(facts, package)
        stems = tuple(dict.fromkeys(symbol.scope_library for symbol in symbols if symbol.scope_library))
        edits = [
            *([] if linked else [LinkPackage(package, stems, when=f"if it is {title}'s, and that is not linked yet")]),
            *provided_that(
                f"if it is {title}'s" + ("" if linked else ", and that is linked"),
                match_release(facts, who, linked or title),
            ),
            *([add_source(symbols)] if who.takes_flags else []),
        ]
        these = by_number(symbols, "this name is", "these names are")
        yield Claim(
            "missing-library",
            proofs("shape", symbols),
            f"{these} in {title}'s namespace, and may be from a release that is not in symscope's index",
            for_builders(facts, who, edits, f"your {title}"),
            [sample(symbols)],
            advice=f"`--libs` with the folder of {title} would give the exact fix.",
        )


def not_in_this_c_library(facts: Facts) -> Iterator[Claim]:
    """Every release of one C library has the name, so the link has another C library, or none."""
    for package, some in packages_missing_because(facts, "lacking").items():
        symbols = [s for s in some if package.role == "c-library" and not s.is_found and not recent_release(s)]
        if not symbols:
            continue
        who, what = requester(facts, symbols), names(symbols)
        where = "the process" if facts.link.at_load_time else "the link"
        port = f"Build for {package.title}, or define {what} yourself."
        edits: list[Edit] = [Manual("edit-source", what, port, when="if the target has another C library")]
        is_left_out = facts.driver == "linker" or facts.argument(r"(?i)-no(?:std|default)lib.*|/nodefaultlib.*")
        if not facts.link.at_load_time and (is_left_out or not (facts.link.command or facts.link.manager == "other")):
            own = links({symbol: symbol.indexed[0] for symbol in symbols})
            edits[:0] = own if is_left_out and facts.link.command else by_default("if the link leaves it out", own)
        yield Claim(
            "missing-library",
            proofs("indexed", symbols),
            f"{what:is} {package.title}'s, and {where} has another C library, or none",
            for_builders(facts, who, [*edits, *([add_source(symbols)] if who.takes_flags else [])], _HERE),
        )


def not_loaded_yet(facts: Facts) -> Iterator[Claim]:
    for package, symbols in missing_because(facts, "not-loaded").items():
        if package and package.module:
            matches = {symbol: symbol.indexed[0] for symbol in symbols}
            these = by_number(symbols, "this name", "these names")
            summary = f"every {package.title} has {these}, so {libraries(matches):was} not loaded"
            edits = [
                import_first(package.module.name),
                *provided_that("if you build it yourself" if facts.installation else None, links(matches)),
            ]
            built_for = dating(facts, package).built_for
            yield Claim(
                "missing-library", proofs("indexed", symbols), summary, edits, table(matches), built_for=built_for
            )


def _in_rival_package(matches: Matches) -> Subject:
    """Libraries that have the names as Qt 5 has Qt 6's, and cannot stand in as OpenBLAS can for BLAS."""
    return subject(
        other.library.name
        for symbol, chosen in matches.items()
        for other in symbol.providers
        if symbol.package and symbol.package.owns(chosen.library.stem) and not chosen.library.is_given
        if not symbol.package.owns(other.library.stem) and any(one.owns(other.library.stem) for one in symbol.rivals)
    )


def _own_shared_users(facts: Facts, matches: Matches) -> str:
    """The shared libraries of this build that want all of these names, and are where the fault lies."""
    own = {library.name for library in facts.libraries if library.is_own and library.kind == "shared"}
    users = [symbol.library_user or "" for symbol in matches]
    return listed(users) if own.issuperset(users) else ""


def _of_same_family(facts: Facts, known: Matches) -> list[SymbolFacts]:
    """Unknown C names that begin as these do, like `CFAutorelease` beside `CFRelease`."""

    def prefix(symbol: SymbolFacts) -> str | None:
        match = re.match(r"[A-Z]{2,}(?=[A-Z][a-z])|[A-Za-z]{2,}\d?_|[a-z]{2,}(?=[A-Z])", symbol.signature.name)
        return match[0] if match and symbol.signature.scheme == "c" else None

    prefixes = set(map(prefix, known)) - {None}
    return [s for s in facts.unprovided if not (s.package or s.indexed or s.near) and prefix(s) in prefixes]


def _needs(facts: Facts, files: list[str]) -> str:
    """Says that a library is not on the link line only where the whole line was seen."""
    files = list(dict.fromkeys(files))
    what = listed(files) if len(files) < 3 else count(len(files), "library", "libraries")
    is_seen = facts.link.command is not None and facts.link.command.complete
    return f"{what} {by_number(files, 'is', 'are')} not on the link line" if is_seen else f"the link needs {what}"


def _after(facts: Facts, matches: Matches) -> str:
    """With one archive needing another, a wrong order is as likely, and only the command could tell."""
    users = [symbol.library_user or "" for symbol in matches]
    is_open = facts.link.command is None and facts.order_matters and all(user.endswith(".a") for user in users)
    return f" after {listed(users)}" if is_open else ""


def _runtime_advice(facts: Facts, symbols: list[SymbolFacts]) -> str:
    if facts.toolchain != "msvc" and not facts.links_cxx_runtime and any(s.has_role("cxx-runtime") for s in symbols):
        return "gcc and clang leave the C++ runtime out of a link. g++ and clang++ add it themselves."
    if not any(symbol.has_role("python") for symbol in symbols):
        return ""
    if facts.toolchain == "msvc":
        return "The number is that of your Python.h. Where the log does not show it, symscope gives its own Python's."
    if facts.toolchain == "apple":
        return "That is for a program that embeds Python. An extension module gets these names from the interpreter."
    return "The version must be that of your Python.h: `python3-config --ldflags --embed` prints the flags."


RULES = (
    unlinked_library,
    only_a_dependency,
    only_a_shared_library,
    underlinked,
    shared_library_lacks_helpers,
    known_library,
    in_a_packages_namespace,
    not_in_this_c_library,
    not_loaded_yet,
)
