"""Finds the extensions in a setup.py and what their arguments hold, from its syntax tree. The file is never run."""

import ast
import os
import warnings
from collections.abc import Iterator
from typing import NamedTuple

EXTENSION_KINDS = ("Extension", "CppExtension", "CUDAExtension", "SyclExtension", "Pybind11Extension")

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_BRANCHES = (ast.If, ast.IfExp, ast.For, ast.While, ast.ExceptHandler, ast.Match)
_LARGEST = 1 << 20


class Binding(NamedTuple):
    """One place that gives a variable its value, or changes it."""

    node: ast.expr
    """The variable's name there."""
    value: ast.expr | None
    """None where the change cannot be followed."""
    adds: bool = False


class ExtensionCall(NamedTuple):
    call: ast.Call
    kinds: frozenset[str]
    """Several where a variable chooses the class."""


class SetupScript:
    """Text that does not parse has no extensions."""

    def __init__(self, path: str, text: str) -> None:
        self.folder = os.path.dirname(path)
        self.path = path
        self.tree = _parsed(text)
        self._lines = text.split("\n")
        self._starts = [0]
        for line in self._lines:
            self._starts.append(self._starts[-1] + len(line) + 1)
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self._imported = {a.asname or a.name: a.name for a in self.parents if isinstance(a, ast.alias)}
        self._names: dict[str, list[ast.Name]] = {}
        for node in sorted((node for node in self.parents if isinstance(node, ast.Name)), key=_place):
            self._names.setdefault(node.id, []).append(node)
        calls = sorted((node for node in self.parents if isinstance(node, ast.Call)), key=_place)
        self.extensions = [ExtensionCall(call, kinds) for call in calls if (kinds := self._kinds(call.func))]
        self.setup = next((call for call in calls if self.function_of(call) == "setup"), None)

    def span(self, node: ast.expr | ast.keyword | ast.alias | ast.stmt) -> tuple[int, int]:
        """As offsets into the text. `ast` counts a line's bytes."""
        places = (node.lineno, node.col_offset), (node.end_lineno or 1, node.end_col_offset or 0)
        start, end = (
            self._starts[line - 1] + len(self._lines[line - 1].encode("utf-8", "replace")[:column].decode())
            for line, column in places
        )
        return start, end

    def function_of(self, call: ast.Call) -> str:
        """The last part of the name that is called, as it was before any `import ... as`."""
        if isinstance(call.func, ast.Name):
            return self._imported.get(call.func.id, call.func.id)
        return call.func.attr if isinstance(call.func, ast.Attribute) else ""

    def argument(self, call: ast.Call, keyword: str) -> ast.expr | None:
        """Also one that is given by position, or in a dictionary that is spread."""
        position = {"name": 0, "sources": 1}.get(keyword)
        if position is not None and position < len(call.args):
            return call.args[position]
        for one in call.keywords:
            if one.arg == keyword:
                return one.value
            if one.arg is None and (value := (self.entries(one.value) or {}).get(keyword)):
                return value
        return None

    def entries(self, node: ast.expr) -> dict[str, ast.expr] | None:
        """What a dictionary with plain keys holds. None for anything else."""
        node = self.resolved(node)
        if isinstance(node, ast.Dict):
            keys = [key.value for key in node.keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
            return dict(zip(keys, node.values, strict=True)) if len(keys) == len(node.values) else None
        if isinstance(node, ast.Call) and self.function_of(node) == "dict" and not node.args:
            return {one.arg or "": one.value for one in node.keywords} if all(k.arg for k in node.keywords) else None
        return None

    def resolved(self, node: ast.expr) -> ast.expr:
        """The value of a variable that is set once, or else the node itself."""
        found = self.bindings(node) if isinstance(node, ast.Name) else []
        return found[0].value or node if len(found) == 1 and not found[0].adds else node

    def bindings(self, name: ast.Name) -> list[Binding]:
        """Those that may reach this use of a variable, in order."""
        for scope in dict.fromkeys([self._scope(name), self.tree]):
            found: list[Binding] = []
            for other in reversed(self._names.get(name.id, [])):
                binding = self._binding(other)
                if binding is None or self._scope(other) is not scope:
                    continue
                if scope is not self._scope(name) or self.span(self._statement(other))[1] <= self.span(name)[0]:
                    found.append(binding)
                    if not binding.adds and not self.is_conditional(other, name):
                        break
            if found:
                return found[::-1]
        return []

    def uses(self, name: ast.Name) -> list[ast.Name]:
        """Where a variable is read, other than to change it."""
        return [other for other in self._names.get(name.id, []) if self._binding(other) is None]

    def is_conditional(self, node: ast.AST, user: ast.AST) -> bool:
        """Whether `node` is in a branch or a loop that `user` is not in."""
        return not set(self._branches(node)) <= set(self._branches(user))

    def leaves(self, node: ast.expr) -> Iterator[ast.expr]:
        """What a list is made of, through variables, `+`, `*` and `.append`.

        A variable with a change that cannot be followed is a leaf too.
        """
        pending, seen = [node], set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                if (parts := self._parts(node)) is None or node in parts:
                    yield node
                pending += reversed(parts or ())

    def is_item(self, node: ast.expr) -> bool:
        """Whether a leaf is one item of its list, rather than a list itself."""
        parent = self.parents.get(node)
        is_appended = isinstance(parent, ast.Call) and self.function_of(parent) in ("append", "insert")
        return (is_appended or isinstance(parent, ast.List | ast.Tuple)) and not isinstance(node, ast.Starred)

    def _parts(self, node: ast.expr) -> list[ast.expr] | None:
        if self.is_item(node):
            return None
        match node:
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return items
            case ast.Starred(value=value) | ast.Call(func=ast.Name(id="list" | "sorted"), args=[value]):
                return [value]
            case ast.BinOp(left=one, op=ast.Add(), right=other) | ast.IfExp(body=one, orelse=other):
                return [one, other]
            case ast.Name():
                return [binding.value or node for binding in self.bindings(node)] or None
        return None

    def _binding(self, name: ast.Name) -> Binding | None:
        parent = self.parents[name]
        match parent, self.parents.get(parent):
            case (ast.Assign(value=value) | ast.AnnAssign(value=value), _) if value is not name:
                return Binding(name, value)
            case (ast.AugAssign(op=ast.Add(), value=value), _) if value is not name:
                return Binding(name, value, adds=True)
            case (ast.Attribute(attr="append" | "extend" | "insert"), ast.Call(args=[*_, value])):
                return Binding(name, value, adds=True)
            case (ast.Attribute(attr="remove" | "pop" | "update"), _) | (ast.Subscript(ctx=ast.Store()), _):
                return Binding(name, None, adds=True)
            case (ast.comprehension(), _):
                return None
        return None if isinstance(name.ctx, ast.Load) else Binding(name, None)

    def _kinds(self, function: ast.expr, depth: int = 0) -> frozenset[str]:
        if isinstance(function, ast.Attribute):
            return frozenset({function.attr}).intersection(EXTENSION_KINDS)
        choices = [function.body, function.orelse] if isinstance(function, ast.IfExp) else []
        if isinstance(function, ast.Name):
            if (name := self._imported.get(function.id, function.id)) in EXTENSION_KINDS:
                return frozenset({name})
            choices = [binding.value for binding in self.bindings(function)[:8] if binding.value]
        return frozenset(kind for one in choices if depth < 3 for kind in self._kinds(one, depth + 1))

    def _ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while parent := self.parents.get(node):
            yield (node := parent)

    def _scope(self, node: ast.AST) -> ast.AST:
        return next((one for one in self._ancestors(node) if isinstance(one, _FUNCTIONS)), self.tree)

    def _statement(self, node: ast.expr) -> ast.stmt | ast.expr:
        """For a loop's variable, only the name: its body comes after it."""
        statement = next(one for one in self._ancestors(node) if isinstance(one, ast.stmt))
        return node if hasattr(statement, "body") else statement

    def _branches(self, node: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
        for parent in self._ancestors(node):
            if isinstance(parent, _BRANCHES):
                otherwise = getattr(parent, "orelse", [])
                yield parent, node in (otherwise if isinstance(otherwise, list) else [otherwise])
            node = parent


def _parsed(text: str) -> ast.Module:
    """Bytes of a legacy code page become `?`, which keeps every offset."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            is_readable = len(text) <= _LARGEST and "\r" not in text
            return ast.parse(text.encode("utf-8", "replace").decode() if is_readable else "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _place(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset
