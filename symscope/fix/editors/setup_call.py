"""One `Extension(...)` call in the setup.py of a draft, and changes to its keywords."""

import ast
import re
from collections.abc import Sequence

from symscope.fix.editors.comma_lists import CommaList
from symscope.fix.editors.draft import Draft, UnpatchableError
from symscope.model.project import BuildTarget
from symscope.project.setup_script import SetupScript
from symscope.project.setup_values import SetupValues
from symscope.project.setuptools_project import module_name


class SetupCall:
    """Good for one change, after which it must be made afresh."""

    def __init__(self, draft: Draft, target: BuildTarget) -> None:
        self._draft = draft
        self._file = target.file
        self._text = draft.read(target.file)
        if not target.file.endswith(".py"):
            raise UnpatchableError(target.file, reason="it declares its extensions in TOML")
        self.script = script = SetupScript(target.file, self._text)
        self.values = SetupValues(script)
        found = [one for one in script.extensions if module_name(script, self.values, one.call) == target.name]
        if len(found) != 1:
            line = found[0].call.lineno if found else None
            raise UnpatchableError(target.file, line, f"{len(found) or 'no'} calls in it define {target.name}")
        self.call, self.kinds = found[0]

    def quoted(self, text: str) -> str:
        """In the quotes that the call, or else the file, has first. It is ASCII, and so suits any encoding."""
        first = re.search("['\"]", self.written(self.call) + self._text)
        quote = first[0] if first else '"'
        return quote + text.encode("unicode_escape").decode().replace(quote, "\\" + quote) + quote

    def value(self, keyword: str, key: str | None = None) -> ast.expr | None:
        """A keyword's value or, if that is a dictionary, the value of its `key`."""
        node = self.script.argument(self.call, keyword)
        entries = self.script.entries(node) if node and key else None
        return node if entries is None else entries.get(key or "")

    def items(self, keyword: str, key: str | None = None) -> list[ast.expr]:
        """The leaves that a keyword has whichever way the script goes."""
        node = self.value(keyword, key)
        leaves = self.script.leaves(node) if node else ()
        return [leaf for leaf in leaves if not self.script.is_conditional(leaf, self.call)]

    def words(self, keyword: str, key: str | None = None) -> list[str]:
        return [text for leaf in self.items(keyword, key) for text in self.values.texts(leaf) or ()]

    def append(self, keyword: str, new: str, key: str | None = None) -> None:
        """Add an item to a keyword's list. A list that other calls share stays as it is."""
        node, whole = self.value(keyword, key), self.script.argument(self.call, keyword)
        if node is None and whole and key:
            self._add_entry(self.script.resolved(whole), key, f"[{new}]")
        elif node is None or (isinstance(node, ast.Constant) and node.value is None):
            self.set(keyword, f"[{new}]")
        elif isinstance(last := self._last_list(node), ast.List):
            self.list_of(last).append(self._draft, new)
        elif isinstance(node, ast.Name | ast.Call | ast.Attribute | ast.Subscript) and self._is_list(node, key):
            self.replace(node, f"[*{self.written(node)}, {new}]")
        elif isinstance(node, ast.BinOp | ast.ListComp):
            self.replace(node, f"{self.written(node)} + [{new}]")
        elif isinstance(node, ast.IfExp) and self._is_list(node, key):
            self.replace(node, f"({self.written(node)}) + [{new}]")
        else:
            raise self.refusal(f"its {keyword} is computed", node)

    def set(self, keyword: str, new: str) -> None:
        if node := self.script.argument(self.call, keyword):
            self.replace(node, new)
        elif any(one.arg is None and self._may_have(one.value, keyword) for one in self.call.keywords):
            raise self.refusal(f"its {keyword} may come from a dictionary that is computed")
        else:
            is_spaced = any(self._text.startswith(f"{k.arg} = ", self.script.span(k)[0]) for k in self.call.keywords)
            self.list_of(self.call).append(self._draft, f"{keyword}{' = ' if is_spaced else '='}{new}")

    def remove(self, leaf: ast.expr) -> None:
        """Take an item out of its list, and with the last one the keyword."""
        holder = self.script.parents[leaf]
        if not isinstance(holder, ast.List):
            raise self.refusal(f"{self.written(leaf)} is not in a plain list", leaf)
        outer = self.script.parents[holder]
        is_all = len(holder.elts) == 1 and isinstance(outer, ast.keyword) and outer in self.call.keywords
        listed, item = (self.list_of(self.call), outer) if is_all else (self.list_of(holder), leaf)
        assert isinstance(item, ast.keyword | ast.expr)
        listed.remove(self._draft, listed.items.index(self.script.span(item)))

    def replace(self, node: ast.expr | ast.alias, new: str) -> None:
        self._draft.replace(self._file, *self.script.span(node), new)

    def written(self, node: ast.expr) -> str:
        return self._text[slice(*self.script.span(node))]

    def list_of(self, node: ast.List | ast.Call | ast.Dict) -> CommaList:
        span = self.script.span
        start, end = span(node)
        items: Sequence[tuple[int, int]]
        if isinstance(node, ast.Call):
            start = self._text.index("(", span(node.func)[1])
            items = sorted([*map(span, node.args), *map(span, node.keywords)])
        elif isinstance(node, ast.Dict):
            items = [(span(key or value)[0], span(value)[1]) for key, value in zip(node.keys, node.values, strict=True)]
        else:
            items = list(map(span, node.elts))
        return CommaList(self._file, start, end - 1, items)

    def refusal(self, reason: str, node: ast.expr | None = None) -> UnpatchableError:
        return UnpatchableError(self._file, (node or self.call).lineno, reason)

    def _may_have(self, dictionary: ast.expr, key: str) -> bool:
        """False where every key that it is given is written out, and is another."""
        script = self.script
        if not isinstance(dictionary, ast.Name):
            return script.entries(dictionary) is None
        bindings = script.bindings(dictionary)
        for binding in bindings:
            store = script.parents[binding.node]
            if isinstance(store, ast.Subscript):
                if self.values.text(store.slice) in (key, None):
                    return True
            elif binding.value is None or (entries := script.entries(binding.value)) is None or key in entries:
                return True
        return not bindings or bindings[0].adds

    def _add_entry(self, dictionary: ast.expr, key: str, new: str) -> None:
        assert isinstance(dictionary, ast.Dict | ast.Call)
        entry = f"{self.quoted(key)}: {new}" if isinstance(dictionary, ast.Dict) else f"{key}={new}"
        self.list_of(dictionary).append(self._draft, entry)

    def _last_list(self, node: ast.expr) -> ast.expr:
        """The literal that a list ends with, through a variable that nothing else reads."""
        if isinstance(node, ast.Name) and len(self.script.uses(node)) == 1:
            bindings = self.script.bindings(node)
            certain = [one for one in bindings if not self.script.is_conditional(one.node, node)]
            if certain and all(one.adds and one.value for one in bindings[1:]) and certain[0] is bindings[0]:
                lists = [one.value for one in certain if isinstance(one.value, ast.List)]
                node = lists[-1] if lists and not self.script.is_item(lists[-1]) else node
        return node.right if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) else node

    def _is_list(self, node: ast.expr, key: str | None) -> bool:
        """torch's compile flags may be a dictionary as well, so there the value must plainly be a list."""
        if key is None or self.kinds <= {"Extension", "Pybind11Extension"}:
            return True
        return all(map(self.script.is_item, self.script.leaves(node)))
