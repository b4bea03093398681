"""Make's functions that only turn their expanded arguments into other text."""

import posixpath
from collections.abc import Callable
from itertools import zip_longest

from symscope.project.make.words import (
    UNKNOWN,
    Value,
    Word,
    plain,
    stem_in,
    substituted,
    text_of,
    value_of,
    words_of,
)


def _each(change: Callable[[str], str]) -> Callable[[Value], Value]:
    return lambda names: value_of(word.respelled(change(word.text)) for word in words_of(names))


def _subst(old: Value, new: Value, text: Value) -> Value:
    before, after = text_of(old), text_of(new)
    if not before or " " in before:
        return plain(text_of(text).replace(before, after)) if before else text + new
    words = words_of(text)
    return value_of(word.respelled(part) for word in words for part in word.text.replace(before, after).split())


def _filter(patterns: Value, text: Value, *, keep: bool) -> Value:
    names = set(text_of(patterns).split())
    wild = [name for name in names if "%" in name]

    def matches(name: str) -> bool:
        return name in names or any(stem_in(pattern, name) is not None for pattern in wild)

    return value_of(word for word in words_of(text) if UNKNOWN in word.text or matches(word.text) == keep)


def _findstring(wanted: Value, text: Value) -> Value:
    return wanted if text_of(wanted) in text_of(text) else plain(UNKNOWN * (UNKNOWN in text_of(text)))


def _wordlist(first: Value, last: Value, text: Value) -> Value:
    start, end = (text_of(number).strip() for number in (first, last))
    if not all(number.isdecimal() and len(number) < 10 for number in (start, end)):
        return plain(UNKNOWN)
    return value_of(words_of(text)[max(int(start) - 1, 0) : int(end)])


def _join(heads: Value, tails: Value) -> Value:
    pairs = zip_longest(words_of(heads), words_of(tails), fillvalue=Word(""))
    return value_of(Word(head.text + tail.text, head.trail + tail.trail) for head, tail in pairs)


def _patsubst(pattern: Value, replacement: Value, text: Value) -> Value:
    return substituted(text_of(pattern).strip(), text_of(replacement), words_of(text))


def _around(prefix: Value, suffix: Value, names: Value) -> Value:
    head, tail = text_of(prefix), text_of(suffix)
    return value_of(word.respelled(part) for word in words_of(names) for part in (head + word.text + tail).split())


TEXT_FUNCTIONS: dict[str, tuple[int, Callable[..., Value]]] = {
    "subst": (3, _subst),
    "patsubst": (3, _patsubst),
    "strip": (1, _each(str)),
    "findstring": (2, _findstring),
    "filter": (2, lambda patterns, text: _filter(patterns, text, keep=True)),
    "filter-out": (2, lambda patterns, text: _filter(patterns, text, keep=False)),
    "sort": (1, lambda text: value_of(word for _, word in sorted({one.text: one for one in words_of(text)}.items()))),
    "word": (2, lambda number, text: _wordlist(number, number, text)),
    "wordlist": (3, _wordlist),
    "words": (1, lambda text: plain(str(len(words_of(text))))),
    "firstword": (1, lambda text: words_of(text)[:1]),
    "lastword": (1, lambda text: words_of(text)[-1:]),
    "dir": (1, _each(lambda name: name[: name.rfind("/") + 1] or "./")),
    "notdir": (1, _each(posixpath.basename)),
    "suffix": (1, _each(lambda name: posixpath.splitext(name)[1])),
    "basename": (1, _each(lambda name: posixpath.splitext(name)[0])),
    "addprefix": (2, lambda prefix, names: _around(prefix, [], names)),
    "addsuffix": (2, lambda suffix, names: _around([], suffix, names)),
    "join": (2, _join),
}
"""Each with the number of its arguments."""
