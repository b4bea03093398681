"""Expanded text, in which each word keeps the places that it was written in."""

from collections.abc import Iterable
from typing import NamedTuple

from symscope.project.make.statements import Span

UNKNOWN = "\ue000"
"""Stands for what only running something would tell."""


class Word(NamedTuple):
    text: str
    trail: tuple[Span, ...] = ()
    """The written words that led to it, outermost first: `$^`, `$(OBJS)`, `$(SRCS:.c=.o)`, `main.c`."""

    def respelled(self, text: str) -> "Word":
        return Word(text, self.trail)


SPACE = Word(" ")
NEWLINE = Word("\n")

Value = list[Word]
"""Parts of words, with `SPACE` or `NEWLINE` between one word and the next."""


def words_of(value: Value) -> list[Word]:
    words: list[Word] = []
    start = 0
    for index, part in enumerate([*value, SPACE]):
        if part is SPACE or part is NEWLINE:
            if index == start + 1:
                words.append(value[start])
            elif index > start:
                parts = value[start:index]
                words.append(Word(text_of(parts), tuple(dict.fromkeys(span for one in parts for span in one.trail))))
            start = index + 1
    return words


def value_of(words: Iterable[Word]) -> Value:
    return [part for word in words if word.text for part in (SPACE, word)][1:]


def text_of(value: Value) -> str:
    return "".join(part.text for part in value)


def plain(text: str) -> Value:
    return value_of(map(Word, text.split()))


def stem_in(pattern: str, name: str) -> str | None:
    """What `%` stands for. None if the name does not match."""
    head, percent, tail = pattern.partition("%")
    if not percent:
        return "" if name == pattern else None
    fits = len(name) >= len(head) + len(tail) and name.startswith(head) and name.endswith(tail)
    return name[len(head) : len(name) - len(tail)] if fits else None


def substituted(pattern: str, replacement: str, words: Iterable[Word]) -> Value:
    stems = ((word, stem_in(pattern, word.text)) for word in words)
    return value_of(
        word if stem is None else Word(new, word.trail)
        for word, stem in stems
        for new in ([word.text] if stem is None else replacement.replace("%", stem, "%" in pattern).split())
    )
