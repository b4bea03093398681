"""Styled lines, whose text is safe to show, and the room that they have."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from symscope.model.untrusted import safe

Style = Literal["", "bold", "dim", "red", "green", "yellow", "cyan", "bold red", "bold green", "bold yellow"]
Span = tuple[str, Style]

_ROWS_PER_BLOCK = 40


class Line(NamedTuple):
    spans: tuple[Span, ...]
    wraps: bool = False
    """Prose may be folded to the terminal's width. A command or a path must stay whole, to be copied."""

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.spans])


BLANK = Line(())


class Layout(NamedTuple):
    verbose: bool = False
    width: int = 120
    colour: bool = False

    def most(self, number: int) -> int | None:
        return None if self.verbose else number


def line(*parts: str | Span) -> Line:
    return Line(tuple((safe(part), "") if isinstance(part, str) else (safe(part[0]), part[1]) for part in parts))


def blocks(prefix: str, rows: Sequence[str], style: Style) -> Iterator[Line]:
    """Rows in one style, several to a `Line`, since there can be 50,000."""
    for start in range(0, len(rows), _ROWS_PER_BLOCK):
        yield Line(((prefix + f"\n{prefix}".join(map(safe, rows[start : start + _ROWS_PER_BLOCK])), style),))


def prose(*parts: str | Span) -> Line:
    return line(*parts)._replace(wraps=True)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
