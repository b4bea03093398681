"""Tells which symbols protoc would generate from a `.proto` file."""

import os
import re

from symscope.model.signature import Signature
from symscope.project.sources.lexing import lexed

_PACKAGE = re.compile(r"\bpackage\s+([\w.]+)\s*;")
_BLOCK = re.compile(r"\b(message|enum|service)\s+(\w+)\s*\{|[{}]")
_FILE_SYMBOL = re.compile(r"(?:descriptor_table|TableStruct|AddDescriptors|protobuf|scc_info)_(\w+_2eproto)(?:_\w+)?")
_HELPER = re.compile(r"_(\w+)_default_instance_(?:ptr_)?|(\w+)_(?:descriptor|IsValid|Name|Parse|internal_data_|Stub)")
_MAX_NESTING = 32


class ProtoFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        code = lexed(text).code
        package = _PACKAGE.search(code)
        namespace = tuple(package[1].split(".")) if package else ()
        self._types: set[tuple[str, ...]] = set()
        enclosing: list[str] = []
        for block in _BLOCK.finditer(code):
            if block[0] == "}":
                del enclosing[-1:]
                continue
            enclosing.append(block[2] or "")
            if block[2] and len(enclosing) < _MAX_NESTING:
                self._types.add((*namespace, "_".join(filter(None, enclosing))))

    def generates(self, signature: Signature) -> bool:
        path = (*signature.scope, signature.name)
        if named := _FILE_SYMBOL.fullmatch(path[0]):
            escaped = re.sub(r"[^A-Za-z0-9]", lambda sign: f"_{ord(sign[0]):02x}", self.path.replace(os.sep, "/"))
            return escaped.endswith("_2f" + named[1])
        if path[:2] == ("google", "protobuf") and signature.template_arguments:
            path = tuple(signature.template_arguments[0].removeprefix("class ").split("::"))
        elif not signature.special and path in self._types:
            return False  # a function or variable that only shares a message's name
        for length, part in enumerate(path):
            helper = _HELPER.fullmatch(part)
            names = (part, helper[1] or helper[2]) if helper else (part,)
            if any((*path[:length], name) in self._types for name in names):
                return True
        return False
