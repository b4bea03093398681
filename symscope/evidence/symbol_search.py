"""Searches for a link's symbols, cheapest place first, and stops for each as soon as it has an answer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from symscope.evidence.context import LinkContext
from symscope.evidence.crate_builds import find_other_builds
from symscope.evidence.lookup import Lookup, find_exact, unsearched
from symscope.evidence.relevance import coincidences, ownership_of_twin
from symscope.knowledge.known_failures import KnownFailures
from symscope.libraries.entry import Entry
from symscope.libraries.match.damaged import find_repairs, looks_damaged
from symscope.libraries.match.hints import Hints
from symscope.libraries.match.nearest import Near, find_nearest, find_unexported
from symscope.libraries.name_table import encoded, names_among
from symscope.model.candidate import Candidate, Obstacle
from symscope.model.facts import SymbolFacts
from symscope.model.grouping import grouped
from symscope.model.signature import Difference
from symscope.names.distance import distance
from symscope.names.entry_points import is_entry_point

# Local names are in each member, not in the index, so a larger archive would take seconds.
_LARGEST_ARCHIVE_FOR_LOCALS = 8 << 20


class SymbolSearch:
    def __init__(
        self, context: LinkContext, known: KnownFailures, find_own: Callable[[Sequence[Lookup]], Iterable[Lookup]]
    ) -> None:
        """`find_own` searches the user's project, and gives the symbols that it has."""
        self._context = context
        self._path = context.path
        self._known = known
        self._find_own = find_own
        self._both_schemes = True

    def run(self, lookups: Sequence[Lookup]) -> None:
        sought = [lookup for lookup in lookups if _is_worth_seeking(lookup.symbol)]
        at_hand = self._without_doubles(self._path.primary)
        self._find_at_hand(sought, at_hand)
        self._recognise([one for one in lookups if not any(c.library.is_given for c in one.symbol.providers)])
        local = [one for one in sought if not (one.symbol.known_failure and one.symbol.known_failure.is_foreign)]
        self._find_in_runtime([one for one in local if _may_be_in_runtime(one)])
        own = set(self._find_own(lookups))
        sought = [one for one in sought if one not in own or not one.symbol.own.is_exact]
        self._find_near_at_hand(sought, at_hand)
        unbound = self._not_bound_to_a_release([one for one in local if one not in own])
        self._find_elsewhere([one for one in unbound if _needs_wider_search(one)])
        self._take_hints([one for one in lookups if one.symbol.reference.suggestions])
        self._find_unexported([one for one in sought if _lacks_twin(one.symbol)], self._path.primary)
        self._find_unexported([one for one in sought if _is_only_in_unlinked(one.symbol)], self._linked_by_user())
        self._find_fortran_twins([one for one in sought if _is_lost(one.symbol)])
        if lost := [one for one in unbound if _is_lost(one.symbol)]:
            self._find_near(lost, self._path.elsewhere)

    def _find_at_hand(self, lookups: Sequence[Lookup], entries: Sequence[Entry]) -> None:
        by_fit = grouped(entries, lambda entry: self._path.target.accepts(entry.library.target))
        find_exact(self._context, lookups, by_fit.get(True, []), "linked", "loaded", "given", "nearby")
        find_exact(self._context, [one for one in lookups if not one.symbol.providers], by_fit.get(False, []))
        self._repair(lookups, entries)
        find_other_builds(self._context, lookups, entries)

    def _recognise(self, lookups: Sequence[Lookup]) -> None:
        for lookup in lookups:
            symbol = lookup.symbol
            if known := self._known.of_symbol(symbol.signature.qualified_name, symbol.text, symbol.reference.version):
                lookup.learn(known_failure=known)

    def _find_in_runtime(self, lookups: Sequence[Lookup]) -> None:
        if not lookups or not self._path.runtime:
            return
        find_exact(self._context, lookups, self._path.runtime)
        for lookup in lookups:
            # `std::filesystem` from an old GCC: the runtime here lacks it, so the library that has it is no stranger.
            symbol = lookup.symbol
            if symbol.candidates and symbol.signature.scope and not lookup.has_owner:
                lookup.learn(package=None, candidates=tuple(replace(c, ownership="owner") for c in symbol.candidates))

    def _find_near_at_hand(self, lookups: Sequence[Lookup], entries: Sequence[Entry]) -> None:
        # Once any C++ name has been found as it is, the compilers are known to agree.
        symbols = [lookup.symbol for lookup in lookups]
        self._both_schemes = not any(
            s.providers and s.signature.scheme != "c" and not s.is_runtime_name for s in symbols
        )
        self._find_near([one for one in lookups if not one.symbol.is_found], entries)

    def _not_bound_to_a_release(self, lookups: Sequence[Lookup]) -> list[Lookup]:
        """Leaves out the names of a Python package that is at hand: another copy could not be linked beside it."""
        indexed = {one.symbol.package for one in lookups if one.symbol.package and one.symbol.package.module}
        at_hand = {package for package in indexed if any(package.owns(entry.stem) for entry in self._path.primary)}
        return [lookup for lookup in lookups if lookup.symbol.package not in at_hand]

    def _find_elsewhere(self, lookups: Sequence[Lookup]) -> None:
        if not lookups:
            return
        # An import library can be older than its DLL, so the DLLs that were passed over get their turn.
        find_exact(self._context, lookups, [entry for entry in self._path.primary if entry.is_dll])
        if self._path.elsewhere:
            find_exact(self._context, lookups, self._path.elsewhere, "project", "system")
            _disown_stray_matches(lookups)
            self._doubt_coincidences(lookups)
            self._repair(lookups, self._path.elsewhere)

    def _doubt_coincidences(self, lookups: Sequence[Lookup]) -> None:
        doubted = coincidences(self._context, [lookup.symbol for lookup in lookups])
        for lookup in lookups:
            lookup.judge("unclear", [c for c in lookup.symbol.found if c in doubted])
            if lookup.symbol.library_user:
                # A built library does not want a function of the user's own.
                found = (c for c in lookup.symbol.providers if c.library.origin == "system")
                lookup.judge("owner", [c for c in found if c.ownership == "unclear"])

    def _take_hints(self, lookups: Sequence[Lookup]) -> None:
        if not lookups:
            return
        hints = Hints(self._context.link, self._path.target)
        for lookup in lookups:
            reference = lookup.symbol.reference
            find_exact(self._context, [lookup], hints.entries_for(reference), "hint")
            if not lookup.symbol.is_found and not lookup.symbol.near:
                lookup.add(self._twin(lookup, near) for near in hints.near(reference, lookup.query))

    def _linked_by_user(self) -> list[Entry]:
        libraries = ((entry, self._context.library(entry)) for one in self._path.linked for entry in one.entries)
        return [entry for entry, library in libraries if library.kind == "shared" and not library.is_the_systems]

    def _find_unexported(self, lookups: Sequence[Lookup], among: Sequence[Entry]) -> None:
        entries = [entry for entry in self._path.fitting(among) if lookups and _locals_are_cheap(entry)]
        packages = [lookup.symbol.package for lookup in lookups]
        if all(packages):
            entries = [entry for entry in entries if any(p and p.owns(entry.stem) for p in set(packages))]
        found = find_unexported(entries, [lookup.query for lookup in lookups], self._path.search.batch)
        same = grouped((near for some in found.values() for near in some if not near.aspects), lambda near: near.entry)
        hidden = {(e, name) for e, some in same.items() for name in e.hidden_among([near.name for near in some])}
        for lookup in lookups:
            lookup.add(
                self._unexported(lookup.symbol, near, not near.aspects and (near.entry, near.name) in hidden)
                for near in found[lookup.query]
            )

    def _find_fortran_twins(self, lookups: Sequence[Lookup]) -> None:
        """gfortran writes a procedure's name in lower case, with an underscore after it."""
        names = {one: one.query.name for one in lookups if one.symbol.signature.scheme == "c" and one.query.name}
        twins = {one: name[:-1] if name.endswith("_") else name.lower() + "_" for one, name in names.items()}
        wanted = set(map(encoded, twins.values()))
        for entry in self._path.fitting(self._path.primary) if wanted else ():
            held = set(names_among(entry.names(), wanted))
            for lookup in (lookup for lookup, twin in twins.items() if twin in held):
                signature, twin = lookup.symbol.signature, twins[lookup]
                difference = Difference(signature, signature._replace(name=twin), frozenset({"linkage"}))
                lookup.add([Candidate(self._context.library(entry), twin, twin, difference, ownership="unclear")])

    def _find_near(self, lookups: Sequence[Lookup], entries: Sequence[Entry]) -> None:
        queries = [lookup.query for lookup in lookups]
        batch = self._path.search.batch
        found = find_nearest(self._path.catalog, entries, queries, batch, both_schemes=self._both_schemes)
        for lookup in lookups:
            nearest = [near for near in sorted(found[lookup.query], key=_preference) if self._bears_on(lookup, near)]
            lookup.add(self._twin(lookup, near) for near in nearest)

    def _bears_on(self, lookup: Lookup, near: Near) -> bool:
        if self._context.link.at_load_time and lookup.is_wanted_by(near.entry):
            return False
        fits = self._path.target.accepts(near.entry.library.target)
        return bool(near.aspects) if fits else "scope" not in near.aspects

    def _twin(self, lookup: Lookup, near: Near) -> Candidate:
        library = self._context.library(near.entry)
        # An object defines each inline function that it uses.
        is_inline = library.kind == "object" and any(s.binding == "weak" for s in near.entry.symbols([near.name]))
        return Candidate(
            library,
            near.name,
            near.text,
            near.difference if near.aspects else None,
            None if self._path.target.accepts(library.target) else "other-target",
            ownership_of_twin(self._context, lookup.symbol, near),
            is_used=is_inline or near.name in self._path.imported_by_objects,
        )

    def _unexported(self, symbol: SymbolFacts, near: Near, is_hidden: bool) -> Candidate:
        library = self._context.library(near.entry)
        # `init` is local to many a library. One that the command does not even link says nothing about such a name.
        is_in_reach = (
            symbol.signature.scope or self._context.link.command is None or library.is_linked or library.is_own
        )
        is_meant = is_in_reach and (symbol.package is None or symbol.package.owns(library.stem))
        obstacle: Obstacle = "hidden" if is_hidden else "static"
        return Candidate(library, near.name, near.text, None, obstacle, "owner" if is_meant else "stranger")

    def _repair(self, lookups: Sequence[Lookup], entries: Sequence[Entry]) -> None:
        damaged = [lookup for lookup in lookups if not lookup.symbol.is_found and looks_damaged(lookup.query)]
        repairs = find_repairs(self._path.catalog, entries, [lookup.query for lookup in damaged])
        mended = [lookup for lookup in damaged if lookup.query in repairs]
        for lookup in damaged:
            lookup.learn(looks_damaged=True)
        for lookup in mended:
            named = repairs[lookup.query]
            lookup.query = lookup.query._replace(
                name=named.name, text=named.text, signature=named.signature, demangles=True
            )
            lookup.symbol = replace(
                unsearched(lookup.query, lookup.symbol.reference, self._context.toolchain), repaired=named.name
            )
        find_exact(self._context, mended, entries)

    def _without_doubles(self, entries: Sequence[Entry]) -> list[Entry]:
        """A DLL and its import library hold the same names. A linker reads the one, and a loader the other."""
        dlls = [entry for entry in entries if entry.is_dll]
        import_libraries = [entry for entry in entries if entry.library.kind == "import"]
        read, unread = (dlls, import_libraries) if self._context.link.at_load_time else (import_libraries, dlls)
        covered = {(entry.stem, entry.library.target) for entry in read}
        doubles = {entry for entry in unread if (entry.stem, entry.library.target) in covered}
        return [entry for entry in entries if entry not in doubles]


def _disown_stray_matches(lookups: Sequence[Lookup]) -> None:
    """When most of the names are nowhere, they are the program's own, and so are the few that some library has.

    And where the C library here has a name, the sanitizers and the like that also have it are no answer.
    Nor is any library, where an object of the user's own has the name.
    """
    symbols = [lookup.symbol for lookup in lookups]
    are_mostly_own = 2 * sum(not symbol.is_found for symbol in symbols) > len(symbols)
    meant = {c.library for symbol in symbols for c in symbol.providers if c.ownership == "owner"}
    for lookup in lookups:
        symbol = lookup.symbol
        is_answered = any(c.obstacle == "other-copy" for c in symbol.found) or any(
            c.library.origin == "project" for c in symbol.providers
        )
        strays = [
            c
            for c in symbol.providers
            if c.library.origin == "system"
            and (is_answered or (are_mostly_own and c.ownership == "unclear" and c.library not in meant))
        ]
        lookup.judge("stranger", strays)


def _is_worth_seeking(symbol: SymbolFacts) -> bool:
    """An entry point is the program's to define, though gtest and flex will lend one."""
    return not symbol.signature.name.startswith(("__cudaRegisterLinkedBinary", "#")) and not is_entry_point(
        symbol.signature
    )


def _may_be_in_runtime(lookup: Lookup) -> bool:
    return lookup.symbol.has_role("c-runtime", "cxx-runtime", "openmp") and not lookup.has_owner


def _needs_wider_search(lookup: Lookup) -> bool:
    """A twin in the user's own libraries is a better answer than the same name in some library of the system's."""
    symbol = lookup.symbol
    if symbol.package and symbol.signature.scheme == "c":
        return not lookup.has_owner and not any(candidate.ownership == "owner" for candidate in symbol.providers)
    is_answered = symbol.providers or symbol.obstructed("other-target", "other-copy")
    return not is_answered and all(candidate.is_reshaped for candidate in symbol.near)


def _lacks_twin(symbol: SymbolFacts) -> bool:
    return not symbol.is_found and not symbol.obstructed("other-target") and all(c.is_reshaped for c in symbol.near)


def _is_only_in_unlinked(symbol: SymbolFacts) -> bool:
    """A linked library may hide the name that was meant. A package's names are hidden in all that bundle it."""
    return symbol.package is None and bool(symbol.providers) and not any(c.library.is_linked for c in symbol.providers)


def _is_lost(symbol: SymbolFacts) -> bool:
    """Nothing so far bears on it, and it is not the toolchain's."""
    has_lead = symbol.is_found or symbol.near or symbol.obstructed("other-target", "hidden")
    return not has_lead and (symbol.package is None or symbol.has_role("library"))


def _preference(near: Near) -> tuple[object, ...]:
    return distance(near.difference), near.entry.is_dll, near.entry.library.kind == "static"


def _locals_are_cheap(entry: Entry) -> bool:
    if entry.library.kind != "static":
        return entry.library.kind != "import"
    return entry.library.wheel is None and entry.size < _LARGEST_ARCHIVE_FOR_LOCALS
