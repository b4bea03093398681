"""Every way to break a build file that its text allows, and a seeded draw among them.

Nothing here uses symscope or knows what it can cure.
"""

import random
import re
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple, get_args

Kind = Literal[
    "drop-source", "drop-library", "drop-target", "swap-order", "make-private", "drop-define", "drop-pic",
    "drop-language",
]  # fmt: skip
KINDS: tuple[Kind, ...] = get_args(Kind)

_SOURCE = r"[\w./${}()-]+\.(?:c|cc|cpp|cxx|o)"
_CMAKE_KEYWORDS = ("PUBLIC", "PRIVATE", "INTERFACE", "LINK_PUBLIC", "LINK_PRIVATE")


class Change(NamedTuple):
    kind: Kind
    word: str
    """What is taken out, or moved."""
    start: int
    end: int
    text: str = ""


class Break(NamedTuple):
    name: str
    file: str
    line: int
    change: Change

    def applied_to(self, text: str) -> str:
        """A line that held only the word goes with it."""
        before, after = text[: self.change.start] + self.change.text, text[self.change.end :]
        rest = re.match(r"[ \t]*\\?\n", after)
        if (
            rest
            and not self.change.text
            and re.search(r"(?<!\\)\n[ \t]*\Z" if "\\" not in rest[0] else r"\n[ \t]*\Z", before)
        ):
            return before.rstrip(" \t") + after[rest.end() :]
        return before + after


def breaks_of(project: str, file: str, text: str, built: Set[str]) -> list[Break]:
    """`built` has the names of the libraries that the project builds."""
    code = re.sub(r"(?m)(?:^|(?<=\s))#.*", lambda comment: " " * len(comment[0]), text)
    name = file.rpartition("/")[2]
    changes = {"CMakeLists.txt": _in_cmake, "Makefile": _in_make}.get(name, _in_lists)(code, built)
    return [
        Break(f"{project}:{one.kind}:{file}:{line}:{one.word}", file, line, one)
        for one in (*changes, *_flags(code))
        for line in [text.count("\n", 0, one.start) + 1]
    ]


def declared_libraries(text: str) -> list[str]:
    """As a CMake file writes them, which may be a variable."""
    return re.findall(r'(?i)add_library\s*\(\s*"?([^\s"]+)', text)


def drawn(breaks: Sequence[Break], seed: str) -> list[Break]:
    """Each kind is shuffled and they take turns, so that the many sources do not crowd out the rest."""
    chance = random.Random(seed)
    piles = [[one for one in breaks if one.change.kind == kind] for kind in KINDS]
    for pile in piles:
        chance.shuffle(pile)
    return [one for turn in zip_longest(*piles) for one in turn if one]


def _flags(code: str) -> Iterator[Change]:
    for match in re.finditer(r"(?<![\w-])(?:-D[A-Z_]\w*(?:=\w+)?|-fPIC|-fpic)(?=[\s)])", code):
        yield _dropped("drop-define" if match[0].startswith("-D") else "drop-pic", match)
    for match in re.finditer(r"POSITION_INDEPENDENT_CODE\s+(ON|TRUE)", code):
        yield Change("drop-pic", "POSITION_INDEPENDENT_CODE", *match.span(1), "OFF")


def _in_cmake(code: str, targets: Set[str]) -> Iterator[Change]:
    for call in re.finditer(r"(\w+)\s*\(([^()]*)\)", code):
        command = call[1].lower()
        first, *words = list(re.compile(r'"[^"]*"|\S+').finditer(code, *call.span(2))) or [call]
        if command == "project":
            languages = [word for word in words if word[0] in ("C", "CXX", "ASM")]
            yield from (_dropped("drop-language", word) for word in languages if len(languages) > 1)
        elif command == "target_link_libraries":
            linked = [word for word in words if word[0] not in _CMAKE_KEYWORDS]
            yield from (_dropped(_link_kind(word[0].strip('"'), targets), word) for word in linked)
            yield from (_swapped(code, *pair) for pair in pairwise(linked))
            yield from (Change("make-private", w[0], *w.span(), "PRIVATE") for w in words if w[0] == "PUBLIC")
        elif command == "target_compile_definitions":
            yield from (_dropped("drop-define", word) for word in words if word[0] not in _CMAKE_KEYWORDS)
        elif re.search("^set$|^list$|library|executable|sources", command):
            yield from (_dropped("drop-source", word) for word in words if re.fullmatch(_SOURCE, word[0].strip('"')))
            # A project's own function may take what to link among its arguments.
            if "executable" in command:
                yield from (
                    _dropped("drop-target", word) for word in words if word[0] in targets and word[0] != first[0]
                )


def _in_make(code: str, built: Set[str]) -> Iterator[Change]:
    lines = list(re.finditer(r"(?m)^(?:.*\\\n)*.+", code))
    values = {line: match for line in lines if (match := re.match(r"(?s) *(\w+)\s*[:+?]?=(.*)", line[0]))}
    variables = {f"$({match[1]})": match[2] for match in reversed(values.values())}
    for line in lines:
        words = list(re.compile(r"[^\s\\=]+").finditer(code, *line.span()))
        is_link = line[0].startswith("\t") and re.search(r"\s-o\s", line[0]) and not re.search(r"\s-c\s", line[0])
        if line in values:
            yield from (_dropped("drop-source", word) for word in words if re.fullmatch(_SOURCE, word[0]))
        for previous, word in pairwise(words if is_link or line in values else ()):
            value = variables.get(word[0], word[0]) if is_link else word[0]
            if library := re.match(r"\s*(?:-l(\w+)|lib(\w+)\.a\b)" if is_link else r"-l(\w+)", value):
                yield _dropped(_link_kind(library[library.lastindex or 0], built), word)
                # It trades places with the first word after the output's name.
                inputs = [after for option, after in zip(words, words[2:], strict=False) if option[0] == "-o"]
                if is_link and inputs and previous.start() >= inputs[0].start():
                    yield _swapped(code, inputs[0], word)


def _in_lists(code: str, built: Set[str]) -> Iterator[Change]:
    """For Meson and Python, whose lists and keywords look alike."""
    for match in re.finditer(rf"""(['"])({_SOURCE}|-l\w+|-D\w+)\1(?:[ \t]*,|(?=\s*[\])]))""", code):
        kinds: dict[str, Kind] = {"-l": "drop-library", "-D": "drop-define"}
        yield Change(kinds.get(match[2][:2], "drop-source"), match[2], *match.span())
    for match in re.finditer(r"\b(link_with|dependencies)\s*:\s*(\w+)[ \t]*,?", code):
        yield Change("drop-target" if match[1] == "link_with" else "drop-library", match[2], *match.span())


def _link_kind(word: str, targets: Set[str]) -> Kind:
    return "drop-target" if word in targets else "drop-library"


def _dropped(kind: Kind, word: re.Match[str]) -> Change:
    return Change(kind, word[0].strip('"'), *word.span())


def _swapped(code: str, first: re.Match[str], second: re.Match[str]) -> Change:
    text = second[0] + code[first.end() : second.start()] + first[0]
    return Change("swap-order", second[0], first.start(), second.end(), text)
