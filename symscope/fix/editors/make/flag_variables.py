"""Adds and removes compiler and linker flags, in the variables that the rules really use."""

import re
from collections.abc import Callable, Iterator, Sequence

from symscope.fix.editors.make.splices import Splice, appended, beside, removal
from symscope.fix.editors.make.trials import Change, Trials, own_places, places_of
from symscope.fix.writers.quoting import quoted
from symscope.project.make.products import Product
from symscope.project.make.recipes import ShellCommand
from symscope.project.make.statements import RecipeLine
from symscope.project.make.words import Word

_MOST_PLACES = 40
_COMPILE_VARIABLES = ("CXXFLAGS", "CFLAGS", "CPPFLAGS")
_CXX_DRIVERS = {"$(CC)": "$(CXX)", "${CC}": "${CXX}", "gcc": "g++", "cc": "c++", "clang": "clang++"}

Commands = Callable[[Product], list[ShellCommand]]


def compiles_of(product: Product) -> list[ShellCommand]:
    return [command for source in product.sources if (command := product.compile_of(source))]


def link_of(product: Product) -> list[ShellCommand]:
    return [product.command]


def add_compile_flags(trials: Trials, flags: Sequence[str]) -> None:
    is_macro = all(flag.startswith(("-D", "-U")) for flag in flags)
    for_cxx = any(re.search(r"\+\+|rtti|stdlib", flag) for flag in flags)

    def commands(product: Product) -> list[ShellCommand]:
        every = compiles_of(product)
        return [one for one in every if not (for_cxx and any(word.text.endswith(".c") for word in one.words))]

    if not commands(trials.product):
        raise trials.refusal("no rule shows how its sources are compiled")
    _add(trials, flags, commands, ("CPPFLAGS", "DEFINES", "DEFS") * is_macro + _COMPILE_VARIABLES)


def add_link_flags(trials: Trials, flags: Sequence[str]) -> None:
    _add(trials, flags, link_of, ("LDFLAGS", "LFLAGS", "LINKFLAGS"))


def drop(trials: Trials, matches: Callable[[str], bool], commands: Commands) -> bool:
    """Remove a word wherever the commands have it from. False if they never had it."""

    def found(product: Product) -> list[tuple[Word, ShellCommand]]:
        return [(word, one) for one in commands(product) for word in one.words[1:] if matches(word.text)]

    had_any = bool(found(trials.product) or found(trials.as_read))
    for _ in range(_MOST_PLACES):
        if not (left := found(trials.product)):
            return had_any
        word, command = left[0]
        outcomes = trials.outcomes([removal(place)] for place in own_places(word, command.words))
        fewer = next((pair for pair in outcomes if len(found(pair[1].product)) < len(left)), None)
        if fewer is None:
            break
        trials.keep(*fewer)
    raise trials.refusal("the flag is computed, or comes from outside the Makefile")


def link_as_cxx(trials: Trials) -> bool:
    """Have the C++ driver link, unless the command also compiles C, which that driver would take for C++."""
    product = trials.product
    if "++" in product.command.words[0].text:
        return True
    written = [span for span in product.command.words[0].trail[:1] if span.file.path]
    if any(word.text.endswith(".c") for word in product.objects):
        return False
    changes = [
        [Splice(span, span.text.replace(old, _CXX_DRIVERS[old]))]
        for span in written
        if (old := span.text.lstrip("@-+")) in _CXX_DRIVERS
    ]
    return trials.attempt(changes, lambda new: "++" in new.command.words[0].text)


def _add(trials: Trials, flags: Sequence[str], commands: Commands, usual: Sequence[str]) -> None:
    text = quoted(flags, "make")
    wanted = set(text.replace("$$", "$").replace("\\#", "#").split())

    def lacking(product: Product) -> list[ShellCommand]:
        return [one for one in commands(product) if not wanted <= {word.text for word in one.words}]

    for _ in range(_MOST_PLACES):
        if not (left := lacking(trials.product)):
            return
        changes = _additions(trials.product, left[0], text, usual)
        if not trials.attempt(changes, lambda new: len(lacking(new)) < len(left)):
            break
    raise trials.refusal("its commands take their flags from no variable that it sets")


def _additions(product: Product, command: ShellCommand, text: str, usual: Sequence[str]) -> Iterator[Change]:
    """A variable that the Makefile sets comes before one that it only uses."""
    names = [name for name in usual if name in command.variables]
    for name in sorted(names, key=lambda name: command.variables[name] is None):
        yield [appended(name, command.variables[name], text, product)]
    options = [word for word in command.words[1:] if word.text.startswith(("-O", "-W", "-g", "-std", "-D", "-f"))]
    for word in (*options[-1:], command.words[0]):
        yield from (
            [beside(place, text)]
            for place in places_of(word)
            if word in options or isinstance(place.statement, RecipeLine)
        )
