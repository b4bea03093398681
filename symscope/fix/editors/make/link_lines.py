"""Puts libraries on a link line, in an order that links."""

import os
import re
from collections.abc import Callable, Collection, Iterator

from symscope.fix.editors.make.splices import (
    appended,
    as_written,
    at_end,
    beside,
    for_target,
    line_after,
    list_around,
    removal,
    rule_line,
)
from symscope.fix.editors.make.trials import Change, Trials, own_places, places_of
from symscope.formats import read_binaries
from symscope.model.errors import InputError
from symscope.names.files import stem_of
from symscope.project.make.products import Product, is_code, is_library
from symscope.project.make.statements import Assignment, MakeText, RecipeLine, RuleLine, Span
from symscope.project.make.words import Word

_BASE_LIBRARIES = frozenset({"c", "m", "dl", "rt", "pthread", "util", "atomic", "stdc++", "c++", "gcc"})
_FOR_LIBRARIES = re.compile(r"(?i)LIBS|LIBRARIES|LDADD|LOADLIBES|^LIB$|(?:LD|LINK|LIB|^L)\w*(?:FLAGS|OPTS)")
_POSITIONAL = re.compile(r"whole-archive|-Bstatic|-start-group|push-state|force_load")


class LinkLine:
    """`users` are the sources and the libraries' stems that refer to what is missing, where that is known."""

    def __init__(self, trials: Trials, users: Collection[str]) -> None:
        self._trials = trials
        self._users = set(users)

    def link(self, libraries: list[tuple[str, str]]) -> None:
        """Each library is a stem and its spelling. Those that are there already keep their own."""
        stems = [stem for stem, _ in libraries]
        if any(stem in _early(self._trials.product) for stem in stems):
            self._move_behind_objects()
        position = self._last_user(self._trials.product, stems)
        anchor = _key(self._trials.product.arguments[position]) if position >= 0 else ""
        for index, (stem, spelling) in enumerate(libraries):
            order = [anchor, *stems[: index + 1]]
            if not _has_in_order(self._trials.product, order):
                self._place(order, spelling, may_move=stem not in stems[:index])

    def append(self, text: str, works: Callable[[Product], bool], *, for_all: bool = False) -> None:
        """After everything that is linked now."""
        trials = self._trials
        for change, outcome in trials.outcomes(self._endings(text)):
            if not works(outcome.product) or outcome.harms(trials.now):
                continue
            sharing = outcome.changed_from(trials.now)
            if any(one.kind == "static" for one in sharing):
                continue
            is_shared = not sharing or for_all or any(map(self._needs_too, sharing))
            if is_shared or not trials.attempt(self._own_endings(text), works):
                trials.keep(change, outcome)
            return
        raise trials.refusal("no variable or recipe of its own comes after the objects of the link")

    def link_own(self, library: Product) -> None:
        trials, stem = self._trials, stem_of(library.name)
        name = trials.file_word(library.output)
        written = (
            as_written(library) if library.recipes is trials.product.recipes and library.recipe.name == name else name
        )
        position = self._last_user(trials.product, [stem])
        order = [_key(trials.product.arguments[position]) if position >= 0 else "", stem]
        was_linked = stem in map(_key, trials.product.libraries)
        self._require(library, written, order[0])
        if _has_in_order(trials.product, order):
            return
        if was_linked and self._needs_its_users(library):
            self._place(order, written, may_move=False)
            return
        if was_linked:
            self.link([(stem, written)])
            return
        words = [word.text for word in trials.product.arguments]
        folder = os.path.dirname(name) or "."
        searched = any(
            word[2:] and os.path.normpath(word[2:]) == os.path.normpath(folder)
            for word in words
            if word.startswith("-L")
        )
        if (searched or library.kind == "shared") and re.fullmatch(r"lib.+\.(?:a|so|dylib)", os.path.basename(name)):
            written = f"-l{stem}" if searched else f"-L{folder} -l{stem}"
        self._place(order, written, may_move=False, is_own=True)

    def _needs_its_users(self, library: Product) -> bool:
        """Archives that need one another cannot be put in order, so one is named twice."""
        product = self._trials.product
        users = (product.path_of(word.text) for word in product.libraries if _key(word) in self._users)
        try:
            wanted = {symbol.name for binary in read_binaries(library.output) for symbol in binary.imports}
            return any(one.name in wanted for path in users for binary in read_binaries(path) for one in binary.exports)
        except InputError:
            return False

    def _require(self, library: Product, written: str, after: str) -> None:
        """Make a library a prerequisite."""
        trials, product = self._trials, self._trials.product
        if _requires(product, library.output):
            return
        words = product.recipe.prerequisites
        anchors = [word for word in words if _key(word) == after] + words[-1:]
        changes = [
            [beside(place, written)]
            for word in anchors
            for place in places_of(word)
            if isinstance(place.statement, RuleLine)
        ]
        if isinstance(rule := product.place.statement, RuleLine) and rule.whole == product.place:
            changes.append(
                [beside(rule.prerequisites.part(rule.prerequisites.start, rule.prerequisites.start), written)]
            )
        changes += [[splice] for splice in [rule_line(product, written)] if splice]
        if library.recipes is not product.recipes and written not in product.recipes.database.rules:
            changes = [[*change, *self._rule_for(library, written)] for change in changes]
        for change, outcome in trials.outcomes(changes):
            if (
                _requires(outcome.product, library.output)
                and not outcome.harms(trials.now)
                and not outcome.changed_from(trials.now)
            ):
                trials.keep(change, outcome)
                return
        raise trials.refusal("its prerequisites are computed")

    def _rule_for(self, library: Product, written: str) -> Change:
        """A rule that runs the library's own Makefile, unless the build has done that by then."""
        product, runs = self._trials.product, list(self._trials.now.runs.runs.values())
        if os.path.exists(library.output) and 0 < runs.index(library.recipes) < runs.index(product.recipes):
            return []
        folder = self._trials.file_word(library.recipes.folder)
        goal = os.path.relpath(library.output, library.recipes.folder).replace(os.sep, "/")
        # Only that Makefile knows when the library is out of date.
        force = "" if "FORCE" in product.recipes.database.rules else "\nFORCE:\n"
        return [at_end(product.place.file, f"{written}: FORCE\n\t$(MAKE) -C {folder} {goal}\n{force}")]

    def _place(self, order: list[str], spelling: str, *, may_move: bool, is_own: bool = False) -> None:
        """Have the last of `order` follow the rest."""
        trials, product = self._trials, self._trials.product
        anchor = product.arguments[_end_of(product, order[:-1]) or 0] if product.arguments else Word("")
        present = [word for word in product.libraries if _key(word) == order[-1]]

        def works(new: Product) -> bool:
            return _has_in_order(new, order)

        if (
            present
            and may_move
            and not _is_positional(product)
            and trials.attempt(_moves(present[-1], anchor, product), works)
        ):
            return
        spelling = present[-1].text if present and not os.path.isabs(present[-1].text) else spelling
        if present or is_own:
            places = [one for one in places_of(anchor) if _can_hold(one, spelling, anchor)]
            for change, outcome in trials.outcomes([beside(place, spelling)] for place in places):
                if works(outcome.product) and not outcome.harms(trials.now) and not outcome.changed_from(trials.now):
                    trials.keep(change, outcome)
                    return
        self.append(spelling, works)

    def _move_behind_objects(self) -> None:
        """Every library that comes before the objects moves, since it does nothing there."""
        trials, product = self._trials, self._trials.product
        last = _last_object(product)
        early = [word for word in product.arguments[: max(last, 0)] if is_library(word)]
        if _is_positional(product) or not early:
            return
        keys = list(dict.fromkeys(map(_key, early)))
        kept = [word for word in product.command.words if not (is_library(word) or word.text.startswith("-L"))]
        references = [span for span in own_places(early[0], kept) if isinstance(span.statement, RecipeLine)]
        moves = ([removal(span), beside(_last_written(product), span.text)] for span in references)
        if trials.attempt(moves, lambda new: not _early(new)):
            return
        places = list(dict.fromkeys(place for word in early for place in own_places(word, kept)[:1]))
        removals = [removal(span) for span in _merged(places)]
        text = " ".join(span.text for span in places)
        # What a conditional adds stays in it.
        lines = {span.statement.whole for span in places}
        inside = [line for line in lines if len(lines) == 1 and line.start in line.file.conditional_starts]
        endings = [[line_after(line, f"{name} += {text}")] for line in inside for name in _variables(product)]
        changes = ([*removals, *ending] for ending in (*endings, *self._endings(text)))
        trials.attempt(changes, lambda new: not set(keys) & set(_early(new)))

    def _endings(self, text: str) -> Iterator[Change]:
        product = self._trials.product
        yield from ([appended(name, product.command.variables[name], text, product)] for name in _variables(product))
        yield [beside(_last_written(product), text)]

    def _own_endings(self, text: str) -> Iterator[Change]:
        product = self._trials.product
        splices = (for_target(name, product.command.variables[name], text, product) for name in _variables(product))
        return ([splice] for splice in splices if splice)

    def _needs_too(self, other: Product) -> bool:
        return bool(self._users & {*other.sources, *map(_key, other.libraries)})

    def _last_user(self, product: Product, stems: list[str]) -> int:
        """The last input that may need these libraries."""
        words = product.arguments
        others = [index for index, word in enumerate(words) if is_library(word) and _key(word) not in stems]
        users = [
            i
            for i in others
            if (_key(words[i]) in self._users if self._users else _key(words[i]) not in _BASE_LIBRARIES)
        ]
        return max([_last_object(product), *users])


def _key(word: Word) -> str:
    """A library's stem, by which `-lz` and `libz.a` are one. pkg-config's words go by their call."""
    if not is_library(word):
        return word.text
    return next((span.text for span in reversed(word.trail) if "--libs" in span.text), None) or stem_of(word.text)


def _end_of(product: Product, order: list[str]) -> int | None:
    """Where the line has had all of these in turn. The first counts where it comes last."""
    keys = [_key(word) for word in product.arguments]
    position = max([_last_object(product), *(index for index, key in enumerate(keys) if key == order[0])])
    for key in order[1:]:
        if key not in keys[position + 1 :]:
            return None
        position = keys.index(key, position + 1)
    return position


def _has_in_order(product: Product, order: list[str]) -> bool:
    return _end_of(product, order) is not None


def _last_object(product: Product) -> int:
    """Objects that are not known come through `$^`, or a variable that is named for them."""
    words = product.arguments
    computed = re.compile(r"(?i)\$[\^+]|obj|src|source")
    known = [index for index, word in enumerate(words) if is_code(word.text)]
    guessed = [
        i for i, word in enumerate(words) if not is_library(word) and word.trail and computed.search(word.trail[0].text)
    ]
    return max(known or guessed, default=-1)


def _early(product: Product) -> list[str]:
    """The libraries that come only before the last object."""
    last = max(_last_object(product), 0)
    later = set(map(_key, product.arguments[last:]))
    return [_key(word) for word in product.arguments[:last] if is_library(word) and _key(word) not in later]


def _is_positional(product: Product) -> bool:
    return any(_POSITIONAL.search(word.text) for word in product.arguments)


def _variables(product: Product) -> list[str]:
    """Those that may be for libraries, the most usual first."""
    holders = {
        one.name.text
        for word in product.libraries
        if word.text.startswith("-l")
        for span in word.trail
        if isinstance(one := span.statement, Assignment)
    }
    names = [
        name
        for name in product.command.variables
        if (_FOR_LIBRARIES.search(name) or name in holders) and re.fullmatch(r"[\w.-]+", name)
    ]
    return sorted(
        names,
        key=lambda name: (
            name not in ("LDLIBS", "LIBS"),
            name not in holders,
            product.command.variables[name] is None,
            "FLAGS" in name,
        ),
    )


def _moves(word: Word, anchor: Word, product: Product) -> Iterator[Change]:
    for old in own_places(word, product.command.words):
        places = [place for place in places_of(anchor) if _can_hold(place, word.text, anchor)]
        places.sort(key=lambda place: place.statement is not old.statement)
        if (
            any(place.statement is old.statement for place in places)
            or old.text.startswith("-l")
            or old == word.trail[0]
        ):
            yield from ([removal(old), beside(place, old.text)] for place in places)


def _can_hold(place: Span, text: str, anchor: Word) -> bool:
    """A list of objects, or a variable that names one file, is no place for a library."""
    statement = place.statement
    if place not in list_around(place) or place.text == "$@":
        return False
    if isinstance(statement, Assignment):
        return is_library(anchor) and (len(list_around(place)) > 1 or bool(_FOR_LIBRARIES.search(statement.name.text)))
    return not (isinstance(statement, RuleLine) and text.startswith("-"))


def _merged(places: list[Span]) -> list[Span]:
    """Words that follow one another become one span."""
    spans: list[Span] = []
    for place in places:
        last = spans[-1] if spans else None
        if (
            last
            and last.file is place.file
            and last.end < place.start
            and not last.part(last.end, place.start).text.strip(" \t")
        ):
            spans[-1] = last.part(last.start, place.end)
        else:
            spans.append(place)
    return spans


def _last_written(product: Product) -> Span:
    """The command's last word in the recipe."""
    return next((word.trail[0] for word in reversed(product.command.words) if word.trail), Span(MakeText("", ""), 0, 0))


def _requires(product: Product, path: str) -> bool:
    return any(product.path_of(word.text) == path for word in product.recipe.prerequisites)
