"""Everything that can be reached in a graph."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def reached(start: Iterable[_Node], next_to: Callable[[_Node], Iterable[_Node]]) -> set[_Node]:
    """With the nodes that it starts from."""
    found = set(start)
    pending = list(found)
    for node in pending:
        fresh = set(next_to(node)) - found
        found |= fresh
        pending += fresh
    return found
