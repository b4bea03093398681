"""Works out the strings and lists of paths in a setup.py, for the few forms that such files use."""

import ast
import os
from collections.abc import Mapping
from pathlib import Path

from symscope.formats.source import is_share_or_device
from symscope.libraries.optional_files import matching
from symscope.project.setup_script import SetupScript
from symscope.project.vendoring import is_inside

_JOINING = ("join", "joinpath", "Path", "PurePath")
_KEEPING = ("str", "fspath", "normpath", "as_posix")
_ABSOLUTE = ("abspath", "realpath", "resolve", "absolute")
_MOST_STEPS = 100_000
_DEEPEST = 40

Loop = Mapping[str, str]
"""The values of the comprehensions' variables."""


class _UnknownValueError(Exception):
    pass


class SetupValues:
    def __init__(self, script: SetupScript) -> None:
        self._script = script
        self._steps = 0

    def text(self, node: ast.expr | None) -> str | None:
        try:
            return self._text(node, {}, 0) if node else None
        except _UnknownValueError:
            return None

    def texts(self, leaf: ast.expr) -> list[str] | None:
        """What one leaf of a list adds to it. None where that cannot be told."""
        try:
            return self._leaf(leaf, {}, 0)
        except _UnknownValueError:
            return None

    def path(self, written: str) -> str:
        return os.path.normpath(os.path.join(self._script.folder, written))

    def _list(self, node: ast.expr, loop: Loop, depth: int) -> list[str]:
        return [text for leaf in self._script.leaves(node) for text in self._leaf(leaf, loop, depth + 1)]

    def _leaf(self, node: ast.expr, loop: Loop, depth: int) -> list[str]:
        self._step(depth)
        if self._script.is_item(node):
            return [self._text(node, loop, depth)]
        match node:
            case ast.ListComp(elt=item, generators=[clause]) | ast.GeneratorExp(elt=item, generators=[clause]):
                if isinstance(clause.target, ast.Name) and not clause.ifs:
                    each = self._list(clause.iter, loop, depth)
                    return [self._text(item, {**loop, clause.target.id: value}, depth) for value in each]
            case ast.Call(func=ast.Name(id="map"), args=[ast.Name(id="str"), paths]):
                return self._list(paths, loop, depth)
            case ast.Call(args=[pattern]) if (name := self._script.function_of(node)) in ("glob", "iglob", "rglob"):
                parts = [*self._subject(node, loop, depth), *["**"] * (name == "rglob")]
                is_recursive = bool(parts) or any(keyword.arg == "recursive" for keyword in node.keywords)
                written = os.path.join(*parts, self._text(pattern, loop, depth))
                return self._glob(written if is_recursive else written.replace("**", "*"))
        raise _UnknownValueError

    def _text(self, node: ast.expr, loop: Loop, depth: int) -> str:
        self._step(depth)
        depth += 1
        match node:
            case ast.Constant(value=str(text)) if "\0" not in text:
                return text
            case ast.Name(id="__file__"):
                return self._script.path
            case ast.Name(id=name) if name in loop:
                return loop[name]
            case ast.Name() if (value := self._script.resolved(node)) is not node:
                return self._text(value, {}, depth)
            case ast.JoinedStr(values=parts):
                return "".join(self._text(part, loop, depth) for part in parts)[:4096]
            case ast.FormattedValue(value=value, conversion=-1, format_spec=None):
                return self._text(value, loop, depth)
            case ast.BinOp(left=left, op=ast.Add() | ast.Div() as operator, right=right):
                one, other = self._text(left, loop, depth), self._text(right, loop, depth)
                return (one + other if isinstance(operator, ast.Add) else os.path.join(one, other))[:4096]
            case ast.Attribute(value=value, attr="parent"):
                return os.path.dirname(self._text(value, loop, depth))
            case ast.Call(keywords=[]):
                return self._call(node, loop, depth)
        raise _UnknownValueError

    def _call(self, call: ast.Call, loop: Loop, depth: int) -> str:
        name = self._script.function_of(call)
        if name in ("getcwd", "cwd"):
            return self._script.folder
        subject = self._subject(call, loop, depth)
        parts = [*subject, *(self._text(argument, loop, depth) for argument in call.args)]
        if parts and name in _JOINING and not (name == "join" and subject):
            return os.path.join(*parts)[:4096]
        if len(parts) == 1 and name in (*_KEEPING, "dirname"):
            return os.path.dirname(parts[0]) if name == "dirname" else parts[0]
        if parts and name in (*_ABSOLUTE, "relpath", "relative_to"):
            return self.path(parts[0])
        raise _UnknownValueError

    def _subject(self, call: ast.Call, loop: Loop, depth: int) -> list[str]:
        """The path that a method is called on. Nothing for a module's function."""
        if not isinstance(call.func, ast.Attribute):
            return []
        match call.func.value:
            case ast.Attribute(attr="path"):
                return []
            case ast.Name(id=name) as module if name not in loop and not self._script.bindings(module):
                return []
        return [self._text(call.func.value, loop, depth)]

    def _glob(self, pattern: str) -> list[str]:
        """Only inside the project, with `**` for at most six folders."""
        folder, path = self._script.folder, self.path(pattern)
        if is_share_or_device(pattern) or not is_inside(path, folder) or pattern.count("*") > 5:
            raise _UnknownValueError
        rest = os.path.relpath(path, folder).replace(os.sep, "/")
        if set(rest) & set("?[") or rest.count("**") > 1:
            raise _UnknownValueError
        patterns = dict.fromkeys(rest.replace("**/", "*/" * depth) for depth in range(7))
        self._steps += _MOST_STEPS // 500
        return [str(found) for one in patterns for found in matching(Path(folder), one)]

    def _step(self, depth: int) -> None:
        self._steps += 1
        if depth > _DEEPEST or self._steps > _MOST_STEPS:
            raise _UnknownValueError
