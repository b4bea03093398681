"""The loop of `run --fix`, with real builds and attempts that each test lays down."""

import json

import pytest

from symscope.model.run import MOST_ROUNDS
from tests.run.driving import ORIGINALS, SCRIPTED, complete, plan, posix
from tests.support.tools import run, write

MAKEFILE = "app: {}\n\tcc main.o $(OBJECTS) -o app\n"
SOURCES = {
    "main.c": "int first(void); int main(void) { return first(); }",
    "first.c": "int second(void); int first(void) { return second(); }",
    "second.c": "int second(void) { return 0; }",
    "both.c": "int first(void) { return 0; } int second(void) { return 0; }",
    "dead_end.c": "int nowhere(void); int first(void) { return nowhere(); }",
    "twice.c": "int first(void) { return 0; } int main(void) { return 0; }",
    "idle.c": "int idle;",
}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    write(folder, SOURCES)
    run(["gcc", "-c", *SOURCES], cwd=folder)
    return {path.name: path.read_bytes() for path in folder.glob("*.o")}


@pytest.fixture
def project(tmp_path, objects):
    for name, data in objects.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "Makefile").write_text(MAKEFILE.format("Makefile"))
    return tmp_path


def adding(*names):
    return [["Makefile", f"OBJECTS += {name}.o"] for name in names]


def added(project):
    assert not (project / ORIGINALS).exists()
    return [line.split()[-1] for line in (project / "Makefile").read_text().splitlines()[2:]]


def fixed(project, *command):
    done = complete([*SCRIPTED, "--fix", "--format", "json", *(command or ["make"])], project)
    document = json.loads(done.stdout)
    assert done.returncode == document["run"]["status"]
    return document


def test_one_fix_takes_two_rounds(project):
    plan(project, {"first": [adding("both")]})
    document = fixed(project)
    assert document["run"] == {"status": 0, "rounds": 2, "verified": True, "changed": ["Makefile"]}
    assert "+OBJECTS += both.o" in document["fix"]["patch"]
    assert added(project) == ["both.o"]


def test_it_backs_out_of_what_does_not_help_and_goes_through_layers(project):
    useless = [adding("idle"), adding("idle"), adding("twice"), [["Makefile", "app: absent.c"]], adding("dead_end")]
    plan(project, {"first": [*useless, adding("first")], "second": [adding("second")], "main": [adding("idle")]})
    done = complete([*SCRIPTED, "--fix", "make"], project)
    assert done.returncode == 0
    assert added(project) == ["first.o", "second.o"]
    assert done.stderr.count("trying a fix") == 6
    assert "+OBJECTS += first.o\n+OBJECTS += second.o\n" in done.stdout
    assert done.stdout.endswith("Changed 1 file, and the build now passes.\n")
    run(["./app"], cwd=project)


def test_a_failure_shows_the_patch_that_got_furthest_and_keeps_the_first_status(project):
    plan(project, {"first": [adding("idle"), adding("dead_end"), adding("twice")]})
    command = ["sh", "-c", "make || { grep -q += Makefile && exit 9; exit 5; }"]
    document = fixed(project, *command)
    assert document["run"] == {"status": 5, "rounds": 4, "verified": False, "changed": []}
    assert [symbol["name"] for symbol in document["symbols"]] == ["first"]
    assert "+OBJECTS += dead_end.o" in document["fix"]["patch"]
    assert (
        "taken back: with it, the command still failed on `nowhere`"
        in complete([*SCRIPTED, "--fix", *command], project).stdout
    )
    assert added(project) == []


def test_a_link_that_passes_is_taken_back_if_the_command_does_not(project):
    plan(project, {"first": [adding("idle"), adding("both")]})
    document = fixed(project, "sh", "-c", "make && false")
    assert "both.o" in document["fix"]["patch"] and not document["run"]["verified"]
    assert added(project) == []


@posix
def test_the_rounds_are_bounded(project):
    plan(project, {"first": [[["Makefile", f"# {number}"]] for number in range(30)]})
    assert fixed(project)["run"]["rounds"] == MOST_ROUNDS
    assert added(project) == []


def test_a_needless_change_is_dropped_and_the_build_left_passing(project):
    plan(project, {"first": [adding("idle", "both")]})
    assert "idle" not in fixed(project)["fix"]["patch"]
    assert added(project) == ["both.o"]
    run(["./app"], cwd=project)


def test_a_pass_that_linked_nothing_drops_no_change(project):
    (project / "Makefile").write_text(MAKEFILE.format("main.o"))
    plan(project, {"first": [adding("first", "second")]})
    assert fixed(project)["run"]["verified"]
    assert added(project) == ["first.o", "second.o"]
