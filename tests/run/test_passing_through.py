"""`run` without `--fix`: the command behaves as it would alone."""

import json
import os
import signal
import subprocess
import sys

import pytest

from symscope.fix.run import transcript
from symscope.fix.run.places import places_named
from tests.run.driving import REAL, complete, finish, is_running, pid_in, posix, start
from tests.support.tools import tool, write

PYTHON = [*REAL, "--", sys.executable, "-S", "-c"]


def test_bytes_pass_as_they_come_and_the_streams_stay_apart(tmp_path):
    script = "import os; os.write(1, b'\\xff\\r\\0half'); os.write(2, b'\\x1b[31m' + os.read(0, 2))"
    process = start([*PYTHON, script], tmp_path, stdin=subprocess.PIPE)
    assert os.read(process.stdout.fileno(), 100) == b"\xff\r\0half"
    assert process.communicate(b"in") == (b"", b"\x1b[31min")
    assert process.returncode == 0
    assert not os.listdir(tmp_path)


@posix
def test_streams_that_end_in_one_place_keep_their_order(tmp_path):
    script = "import os\nfor n in range(2000): os.write(1 + n % 2, b'%d ' % n)"
    assert complete([*PYTHON, script], tmp_path, stderr=subprocess.STDOUT).stdout.split() == list(map(str, range(2000)))


@posix
@pytest.mark.parametrize(
    ("script", "status", "out"),
    [
        ("echo hello; exit 7", 7, "hello\n"),
        ("echo 'make: *** [Makefile:2: test] Error 1'; exit 2", 2, "make: *** [Makefile:2: test] Error 1\n"),
        ("kill -KILL $$", 137, ""),
    ],
)
def test_a_failure_of_another_kind_keeps_its_status_and_gets_no_report(tmp_path, script, status, out):
    done = complete([*REAL, "sh", "-c", script], tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (status, out, "")


@posix
@pytest.mark.parametrize(
    ("name", "status", "words"), [("./absent", 127, "not found"), ("./plain", 126, "cannot be run")]
)
def test_a_command_that_cannot_start(tmp_path, name, status, words):
    write(tmp_path, {"plain": "text"})
    done = complete([*REAL, "--", name], tmp_path)
    assert done.returncode == status
    assert words in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.skipif(os.name != "nt", reason="only Windows has batch files")
def test_a_batch_file_is_found_by_its_bare_name(tmp_path):
    write(tmp_path, {"build.cmd": "@echo built\n@exit /b 4"})
    done = complete([*REAL, "--", "build"], tmp_path)
    assert (done.returncode, done.stdout.strip()) == (4, "built")


def test_json_stands_alone_and_later_options_are_the_commands(tmp_path):
    command = [sys.executable, "-S", "-c", "import sys; print(*sys.argv[1:])", "--fix", "-v", "--help"]
    done = complete([*REAL, "--format", "json", *command], tmp_path)
    assert done.stderr.strip() == "--fix -v --help"
    document = json.loads(done.stdout)
    assert document["findings"] == []
    assert document["run"] == {"status": 0, "rounds": 1, "verified": False, "changed": []}


def test_a_wrong_path_is_refused_before_anything_runs(tmp_path):
    done = complete([*REAL, "--build-dir", "absent", sys.executable, "-c", "open('ran', 'w')"], tmp_path)
    assert done.returncode == 2 and "absent: no such file" in done.stderr
    assert not os.listdir(tmp_path)


@posix
@pytest.mark.parametrize("daemon", ["sleep 1000", "while echo tick; do sleep 0.05; done"])
def test_a_daemon_that_holds_the_pipe_does_not_hang_the_run(tmp_path, daemon):
    done = complete([*REAL, "sh", "-c", f"{daemon} & echo $! > pid; printf last"], tmp_path)
    if is_running(pid := pid_in(tmp_path / "pid")):
        os.kill(pid, signal.SIGKILL)
    assert done.returncode == 0 and "last" in done.stdout


@posix
def test_a_reader_that_leaves_ends_the_command_as_it_would_alone(tmp_path):
    process = start([*REAL, "yes"], tmp_path)
    assert process.stdout.read(2) == b"y\n"
    process.stdout.close()
    assert finish(process).returncode == 128 + signal.SIGPIPE


@posix
def test_an_ignored_hangup_stays_ignored(tmp_path):
    command = [*REAL, "sh", "-c", "kill -HUP $PPID $$; echo alive"]
    done = complete(command, tmp_path, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert (done.returncode, done.stdout) == (0, "alive\n")


def test_a_failed_link_is_diagnosed_with_the_typed_command(tmp_path):
    write(tmp_path, {"main.c": "double cos(double); int main(int n, char **v) { return cos(n); }"})
    done = complete([*REAL, "--format", "json", tool("gcc"), "main.c", "-o", "tagger"], tmp_path)
    document = json.loads(done.stdout)
    assert done.returncode == document["run"]["status"] == 1
    assert "undefined reference" in done.stderr
    assert (document["targets"][0]["name"], document["fix"]["link_args"]) == ("tagger", ["-lm"])


@posix
def test_a_diagnosis_that_fails_keeps_the_status(tmp_path):
    (tmp_path / "libs").mkdir()
    script = 'rmdir libs; echo "main.c:(.text+0x5): undefined reference to \\`f\'"; exit 9'
    done = complete([*REAL, "--libs", "libs", "sh", "-c", script], tmp_path)
    assert done.returncode == 9
    assert "could not be diagnosed" in done.stderr


def test_a_long_transcript_keeps_its_start_and_its_end(monkeypatch):
    for name, size in {"_HEAD_BYTES": 100, "_TAIL_BYTES": 1000, "_BLOCK_BYTES": 250}.items():
        monkeypatch.setattr(transcript, name, size)
    copy, whole = transcript.Transcript(), [b"line %d\n" % number for number in range(5000)]
    for line in whole:
        copy.add(line)
    kept = copy.reader().read()
    copy.close()
    assert len(kept) <= 2100 and not copy.is_whole
    assert (kept[:100], kept[-1000:]) == (b"".join(whole)[:100], b"".join(whole)[-1000:])


@pytest.mark.parametrize(
    ("command", "places"),
    [
        (["cmake", "--build", "out"], ["out"]),
        (["cmake", "-Bout", "-S", "a b"], ["out", "a b"]),
        (["cargo", "build", "--manifest-path=sub/Cargo.toml"], ["sub"]),
        (["make", "-C", "sub", "-f", "deep/Makefile"], ["sub", "sub/deep"]),
        (["sh", "-c", "cd sub && ninja -C deep >/dev/null; '../a b/app'"], ["sub", "sub/deep", "a b"]),
        (["msbuild", "sub/app.sln"], ["sub"]),
        (["make", "-j8", "absent/x", "x" * 5000], []),
    ],
)
def test_the_folders_that_a_command_names(in_tmp_path, command, places):
    for name in ("out", "a b", "sub/deep"):
        (in_tmp_path / name).mkdir(parents=True)
    assert places_named(command) == [os.path.abspath(place) for place in places]
