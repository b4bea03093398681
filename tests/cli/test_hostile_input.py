"""Each of these must end in an answer or one clear error, and on Linux within caps on memory and processor time."""

import os
import signal
import subprocess
import sys

import pytest

from tests.names.test_demangle import expanding
from tests.run.driving import heed_signals
from tests.support.cli import COMMAND, SAMPLES

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs FIFOs and POSIX signals")

DEEP = 100_000
GNU = "a.cpp:(.text+0x1): undefined reference to `{}'\n"
MANY = '"void __cdecl f(' + ",".join(f"T{n}" for n in range(14_000)) + ',{0})" (?f@@Y{0})\n'
LOGS = {
    "deep templates": lambda: GNU.format("audio::Mixer::mix(" + "a<" * DEEP + "int" + ">" * DEEP + ")"),
    "unclosed templates": lambda: GNU.format("a<" * DEEP),
    "deep parentheses": lambda: GNU.format("audio::decode" + "(" * DEEP + ")" * DEEP),
    "deep scopes": lambda: GNU.format("audio::" * DEEP + "decode(short)"),
    "deep local scopes": lambda: GNU.format("f<" * 20_000 + "int" + ">()::x" * 20_000),
    "local scopes just short enough to parse": lambda: GNU.format("f<" * 10_000 + "int" + ">()::x" * 10_000),
    "deep closures": lambda: GNU.format("f()::" + "{lambda(" * 20_000 + ")#1}" * 20_000),
    "many default arguments": lambda: GNU.format("audio::decode(v<int" + ", std::allocator<int>" * 900 + ">)"),
    "hints with many parameters": lambda: (
        f"a.obj : error LNK2001: unresolved external symbol {MANY.format('int')}"
        + "  Hint on symbols that are defined and could potentially match:\n"
        + "".join("    " + MANY.format(f"Last{n}") for n in range(6))
    ),
    "deep Itanium": lambda: GNU.format("_Z1f" + "P" * DEEP + "i"),
    "deep MSVC": lambda: "a.obj : error LNK2001: unresolved external symbol ?f@@YAX" + "PEA" * DEEP + "H@Z",
    "many that crash": lambda: "".join(GNU.format(f"_Z2f{chr(97 + n)}" + "P" * 60_000 + "i") for n in range(26)),
    "many that expand": lambda: "".join(GNU.format(expanding(34).replace("1f", f"5f{n:04}")) for n in range(2000)),
    "a 15 MB name": lambda: GNU.format("a" * 15_000_000),
    "a 15 MB line of words": lambda: GNU.format("a b::c " * 2_000_000),
    "long names of digits": lambda: "".join(GNU.format(f"a_{'1_' * 30_000}::f_{n}(int)") for n in range(5)),
}


def capped(*arguments, seconds=15, **options):
    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    options |= {"preexec_fn": cap} if sys.platform == "linux" else {"timeout": 20 * seconds}
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, check=False, **options)
    assert done.returncode in (0, 1, 2), done.stderr[-300:]
    assert b"Traceback" not in done.stderr
    return done


@pytest.mark.parametrize("kind", LOGS)
def test_a_hostile_log(kind):
    # Allow more for 2,000 long names, whose search patterns take a slow machine 10 s.
    seconds = 45 if kind == "many that expand" else 15
    log = LOGS[kind]().encode()
    done = capped("resolve", "--libs", SAMPLES / "linux" / "lib", "--no-discover", input=log, seconds=seconds)
    assert done.stderr.count(b"\n") == 1 if done.returncode == 2 else 0 < len(done.stdout) < 10_000


@pytest.mark.parametrize("kind", ["deep Itanium", "deep MSVC", "many that expand", "a 15 MB name"])
def test_hostile_text_for_the_demangle_filter(kind):
    text = LOGS[kind]().encode()
    assert capped("demangle", input=text).stdout.count(b"\n") == text.count(b"\n")


@posix_only
@pytest.mark.parametrize("command", ["exports", "inspect", "check"])
def test_a_fifo_named_like_a_library(command, tmp_path):
    os.mkfifo(tmp_path / "x.so")
    assert b"not a regular file" in capped(command, tmp_path / "x.so").stderr


@posix_only
def test_a_path_in_a_log_never_opens_a_fifo_or_a_device(tmp_path):
    for name in ("a.o", "libx.so", "ext.so"):
        os.mkfifo(tmp_path / name)
    log = f"gcc a.o /dev/zero libx.so -L. -lx -o app\n/usr/bin/ld: a.o: {GNU.format('f')}ImportError: {tmp_path}/ext.so: undefined symbol: g\n"
    assert b"unresolved symbols" in capped("resolve", input=log.encode(), cwd=tmp_path).stdout


def test_an_unreadable_folder_is_named(tmp_path, monkeypatch):
    import symscope

    (tmp_path / "locked").mkdir()
    scandir = os.scandir

    def refusing(path):
        """Permissions would not stop root, which CI runs as."""
        if path.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    report = symscope.resolve(SAMPLES / "linux" / "errors.txt", [tmp_path, SAMPLES / "linux" / "lib"], discover=False)
    assert (report.explained, [skipped.reason for skipped in report.skipped]) == (True, ["permission denied"])


@posix_only
def test_ctrl_c_is_quiet():
    with subprocess.Popen(
        [*COMMAND, "demangle"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=heed_signals,
    ) as child:
        child.stdin.write(b"_Z1fv\n")
        child.stdin.flush()
        assert child.stdout.readline() == b"f()\n"
        child.send_signal(signal.SIGINT)
        assert (child.wait(), child.stderr.read().strip()) == (130, b"")
