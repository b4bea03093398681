"""Fuzzes signatures and the diagnosis with atheris: python scripts/fuzz_names.py CORPUS -max_total_time=300

An input is a few lines, each a name in a linker's message. Any text must give a report in every output form.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["symscope"]):
    import symscope.fix.resolving
    from symscope import SymscopeError, flags, resolve_text
    from symscope.names.difference import compare
    from symscope.names.parsing import parse_signature
    from symscope.render.json_form import dumps, report_json
    from symscope.render.lines import Layout
    from symscope.render.markdown import markdown
    from symscope.render.report_text import report_lines

SAMPLES = Path(symscope.__file__).parents[1] / "samples"
MESSAGES = (
    "a.obj : error LNK2001: unresolved external symbol {}",
    "lld-link: error: undefined symbol: {}",
    "libx.a(a.o):a.cpp:(.text+0x1): undefined reference to `{}'",
    "ImportError: /gone/a.so: undefined symbol: {}",
    "/usr/bin/ld: cannot find {}",
    "{}",
)
SEEDS = (
    "audio::Mixer::mix(long const*) const\nvtable for audio::Mixer",
    "public: int __stdcall audio::Mixer::mix(class A<int, 1> const *) const\n_decode@4",
    "?set_gain@Mixer@audio@@QEAAXH@Z\n__imp_?mix@mixer@audio@@qebahpebh@z",
    "_ZN5audio6decodeEi\n_ZN3c104cuda9SetDeviceEi\n__nvJitLinkAddData_12_1",
    "int f<int>(std::string)::{lambda(auto:1)#2}::operator()[abi:cxx11]() const\nint (*g(char))[3]",
    "std::__1::basic_string<char, std::char_traits, std::allocator >::operator<< <int>(int…",
    "_RNvMs_Cs9GtGFOACalg_4tuneINtB4_1WtE6method\ntune::W$LT$u16$GT$::method::h6ca46714dd72d7fa",
    *((SAMPLES / sample / "errors.txt").read_text("utf-8") for sample in ("linux", "windows", "cxx11-abi")),
)


def diagnose_anything(data: bytes) -> None:
    names = data[1:].decode("utf-8", "replace").split("\n")
    signatures = [parse_signature(name) for name in names]
    for signature in signatures:
        compare(signatures[0], signature)
    try:
        report = resolve_text(
            "\n".join(map(MESSAGES[sum(data[:1]) % len(MESSAGES)].format, names)), SAMPLES, discover=False
        )
    except SymscopeError:
        return
    assert all("\x1b" not in line.text for line in report_lines(report, Layout(verbose=True)))
    assert "".join(dumps(report_json(report))).isascii()
    assert "\x1b" not in markdown(report) + flags(report, "cmake") + flags(report, "msbuild")


def main() -> None:
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS):
        for message in range(len(MESSAGES)):
            (corpus / f"seed-{number}-{message}").write_bytes(bytes([message]) + seed.encode())
    atheris.Setup([*sys.argv, "-timeout=10", "-max_len=600"], diagnose_anything)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
