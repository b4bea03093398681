"""Adds a source, or its object, to the list that holds its neighbours."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator

from symscope.fix.editors.make.splices import Splice, beside, line_like, list_around, rule_line
from symscope.fix.editors.make.trials import Change, Trials, places_of
from symscope.model.grouping import grouped
from symscope.project.make.products import Product, is_code
from symscope.project.make.statements import Assignment, Span
from symscope.project.make.words import Word

_MOST_LISTS = 6


def add_source(trials: Trials, path: str, users: Collection[str]) -> None:
    """`users` are the sources that refer to what it defines."""
    trials.file_word(path)
    if path in trials.product.sources:
        return
    neighbour = _add_to_command(trials, path, users)
    _add_beside(trials, path, neighbour, lambda product: product.recipe.prerequisites)
    _add_beside(trials, path, neighbour, _compiled_in_recipe)
    product = trials.product
    word = product.sources[path].text
    is_made = word in product.recipes.mentioned or _naming(_compiled_in_recipe(product), path, product)
    if not (is_made or product.path_of(word) == path):
        raise trials.refusal(f"nothing would have make compile {word}")


def _add_to_command(trials: Trials, path: str, users: Collection[str]) -> str:
    """Returns the neighbour that it went beside."""
    fallback = None
    for neighbours in _lists(trials.product, path, users)[:_MOST_LISTS]:
        nearest = neighbours[-1]
        changes = _insertions(trials, trials.product.sources[nearest], nearest, path)
        fitting = (pair for pair in trials.outcomes(changes) if path in pair[1].product.sources)
        found = next((pair for pair in fitting if not pair[1].harms(trials.now)), None)
        if found is None:
            continue
        # Another target that shares the list should get the source only if it needs it too.
        sharing = found[1].changed_from(trials.now)
        if all(not users or one.kind != "program" or set(users) & set(one.sources) for one in sharing):
            trials.keep(*found)
            return nearest
        fallback = fallback or (found, nearest)
    if fallback is None:
        raise trials.refusal("no list of its sources can take this one: it is computed, or no rule compiles the file")
    trials.keep(*fallback[0])
    return fallback[1]


def _add_beside(trials: Trials, path: str, neighbour: str, words_in: Callable[[Product], list[Word]]) -> None:
    """A rule may spell its files more than once: as prerequisites, and in each command."""
    product = trials.product
    model = _naming(words_in(product), neighbour, product)
    if model and not _naming(words_in(product), path, product):
        changes = _insertions(trials, model, neighbour, path)
        if not trials.attempt(changes, lambda new: _naming(words_in(new), path, new) is not None):
            raise trials.refusal("its rule lists the sources in a way that cannot be followed")


def _compiled_in_recipe(product: Product) -> list[Word]:
    commands = product.recipes.commands(product.recipe)
    return [word for command in commands if any(one.text == "-c" for one in command.words) for word in command.words]


def _naming(words: list[Word], source: str, product: Product) -> Word | None:
    return next((word for word in words if is_code(word.text) and source in product.sources_of(word.text)), None)


def _lists(product: Product, path: str, users: Collection[str]) -> list[list[str]]:
    """The target's sources by the list that names them, the best list first and in each the nearest source last."""

    def nearness(source: str) -> tuple[bool, bool, int]:
        shared = set(source.split(os.sep)[:-1]) & set(path.split(os.sep)[:-1])
        return (
            os.path.splitext(source)[1] == os.path.splitext(path)[1],
            os.path.dirname(source) == os.path.dirname(path),
            len(shared),
        )

    def holder(source: str) -> object:
        """A variable's unconditional lines count as one list."""
        places = places_of(product.sources[source])
        stem = _stem(os.path.basename(source))
        statement = next((span.statement for span in (*(one for one in places if stem in one.text), *places)), None)
        is_plain = (
            isinstance(statement, Assignment) and statement.whole.start not in statement.whole.file.conditional_starts
        )
        return statement.name.text if is_plain and isinstance(statement, Assignment) else statement

    lists = [(key, sorted(some, key=nearness)) for key, some in grouped(product.sources, holder).items()]
    lists.sort(
        key=lambda one: (
            nearness(one[1][-1]),
            isinstance(one[0], str),
            len(one[1]) > 1,
            bool(set(users) & set(one[1])),
            len(one[1]),
        ),
        reverse=True,
    )
    return [some for _, some in lists]


def _insertions(trials: Trials, model: Word, neighbour: str, path: str) -> Iterator[Change]:
    """First as the neighbour is spelled, and then by its plain name beside whatever computes the neighbour."""
    old, new = (os.path.relpath(one, trials.product.command.folder).replace(os.sep, "/") for one in (neighbour, path))
    places = places_of(model)
    for place in places:
        for spelling in _respellings(place.text, old, new):
            yield [_in_order(place, spelling)]
    objects = [] if model.text.endswith(posixpath.basename(old)) else [_stem(new) + posixpath.splitext(model.text)[1]]
    for place in places:
        if place in list_around(place) and not re.match(r"\$[\^<+]|%", place.text):
            is_of_objects = re.search(r"\.o\b|(?i:obj)", place.text)
            names = [*_respellings(model.text, old, new), *objects] if is_of_objects else [new]
            yield from ([beside(place, name)] for name in names)
    # A program that a pattern rule makes may have no list yet.
    if "%" in trials.product.recipe.rule.target.text and (line := rule_line(trials.product, (objects or [new])[0])):
        yield [line]


def _respellings(written: str, old: str, new: str) -> Iterator[str]:
    """`$(BUILD)/b.o` from `$(BUILD)/a.o`. The written word may leave out folders, and the suffix."""
    (old_stem, old_suffix), (new_stem, new_suffix) = posixpath.splitext(old), posixpath.splitext(new)
    old_parts, new_parts = old_stem.split("/"), new_stem.split("/")
    for skipped in range(len(old_parts)):
        tail = re.escape("/".join(old_parts[skipped:]))
        if found := re.fullmatch(rf"(|.*[/)}}]){tail}(\.[\w.+]+|\.?\$[({{]\w+[)}}])?;?", written):
            suffix = (found[2] or "").replace(old_suffix, new_suffix) if old_suffix in f"{found[2]}" else found[2] or ""
            if old_parts[:skipped] == new_parts[:skipped]:
                yield found[1] + "/".join(new_parts[skipped:]) + suffix
            yield from (found[1] + new_stem + suffix, found[1] + new_parts[-1] + suffix, new_stem + suffix)
            return


def _in_order(place: Span, new: str) -> Splice:
    """A sorted list stays sorted. `main` may stand first or last in one."""
    statement, words = place.statement, list_around(place)
    if place not in words:
        return beside(place, new)
    lines = _one_word_lines(statement) if isinstance(statement, Assignment) else []
    alike = [word for word in ([one.value for one in lines] or words) if _shape(word.text) == _shape(place.text)]
    ordered = [word for word in alike if not re.search(r"\bmain\.", word.text)]
    names = [word.text for word in ordered]
    later = None
    if len(names) > 1 and names == sorted(names):
        later = next((word for word in ordered if word.text > new), None)
        place = later or ordered[-1]
    if lines and isinstance(holder := place.statement, Assignment) and (holder.operator == "+=" or not later):
        return line_like(holder, new, before=later is not None)
    return beside(place, new, before=later is not None)


def _one_word_lines(assignment: Assignment) -> list[Assignment]:
    """The run of `NAME += x.c` lines that this is one of."""
    statements = assignment.whole.file.statements

    def run(step: int) -> Iterator[Assignment]:
        for one in statements[statements.index(assignment) :: step]:
            if not isinstance(one, Assignment) or one.name.text != assignment.name.text or " " in one.value.text:
                return
            yield one

    lines = [*[*run(-1)][:0:-1], *run(1)]
    return lines if len(lines) > 1 else []


def _shape(written: str) -> tuple[str, str]:
    return posixpath.dirname(written), posixpath.splitext(written)[1]


def _stem(name: str) -> str:
    return posixpath.splitext(name)[0]
