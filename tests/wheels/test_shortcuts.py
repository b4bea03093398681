"""The shortcuts past the full parser give what it gives, for every export of a real library."""

import pytest

import symscope
from symscope.describe.export_keys import key_of, mangled_key, plain_key, template_key
from symscope.names import parsing
from symscope.names.demangle import plain_texts, scheme_of
from tests.support.wheels import torch_lib

pytestmark = pytest.mark.wheels


@pytest.mark.parametrize(("wheel", "file"), [("torch-1.7.1-win", "torch_cpu.dll"), ("torch-2.13.0-linux", "libc10.so")])
def test_shortcuts_agree_with_the_parser(wheel, file, monkeypatch):
    names = [symbol.name for symbol in symscope.exports(torch_lib(wheel) / file)[0].symbols]
    demangled = [(name, text) for name, text in zip(names, plain_texts(names), strict=True) if text]
    texts = [(text, scheme_of(name)) for name, text in demangled]
    parse = parsing.parse_signature.__wrapped__
    signatures = [parse(*text) for text in texts]
    keys = [plain_key(text) or template_key(text, scheme) for text, scheme in texts]
    monkeypatch.setattr(parsing, "_plain_declaration", lambda *_: None)
    assert signatures == [parse(*text) for text in texts]
    assert [key or key_of(one) for key, one in zip(keys, signatures, strict=True)] == list(map(key_of, signatures))
    assert all(template_key(*text) in (None, key_of(one)) for text, one in zip(texts, signatures, strict=True))
    parsed = {text: key_of(one) for (text, _), one in zip(texts, signatures, strict=True)}
    read_off = {text: key for name, text in demangled if (key := mangled_key(name))}
    assert read_off.items() <= parsed.items()
    assert len(read_off) > len(parsed) / 2 or file.endswith(".so")
    assert sum(map(bool, keys)) > len(keys) / 2
