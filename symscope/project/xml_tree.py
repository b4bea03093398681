"""Parses XML into elements that know their place in the text, so that an edit can leave the rest as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

_START_TAG = re.compile(r"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_DEEPEST = 64


@dataclass(eq=False)
class XmlElement:
    tag: str
    attributes: dict[str, str]
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    text: str = ""
    children: list["XmlElement"] = field(default_factory=list)

    @property
    def is_self_closing(self) -> bool:
        return self.inner_start == self.end

    def called(self, *tags: str) -> Iterator["XmlElement"]:
        return (child for child in self.children if child.tag in tags)


def parse_xml(text: str) -> XmlElement | None:
    """The root. None for text that is not well formed, or that has a DOCTYPE and so could define entities."""
    try:
        return _TreeBuilder(text).build()
    except (expat.ExpatError, ValueError):
        return None


class _TreeBuilder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._data = text.encode("utf-8", "replace")
        self._parser = expat.ParserCreate("utf-8")
        self._open = [XmlElement("", {}, 0, 0)]
        self._pieces: list[str] = []
        self._byte = self._character = 0

    def build(self) -> XmlElement:
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._pieces.append
        self._parser.StartDoctypeDeclHandler = self._refuse
        self._parser.Parse(self._data, True)
        return self._open[0].children[0]

    def _offset(self) -> int:
        """expat counts bytes."""
        byte = self._parser.CurrentByteIndex
        self._character += len(self._data[self._byte : byte].decode())
        self._byte = byte
        return self._character

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        start_tag = _START_TAG.match(self._text, self._offset())
        if start_tag is None or len(self._open) > _DEEPEST:
            raise ValueError("nested too deeply")
        element = XmlElement(tag, attributes, *start_tag.span())
        self._open[-1].children.append(element)
        self._open.append(element)
        self._pieces.clear()

    def _end(self, _tag: str) -> None:
        element = self._open.pop()
        element.text = "".join(self._pieces).strip()
        self._pieces.clear()
        if self._text.endswith("/>", 0, element.inner_start):
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = self._offset()
            element.end = self._text.index(">", element.inner_end) + 1

    def _refuse(self, *_declaration: object) -> None:
        raise ValueError("has a DOCTYPE")
