"""A real project on disk: built once, and then put back to that state for each break."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from benchmarks.breaks import Break
from benchmarks.real_projects import CACHE, RealProject, fetched

_CCACHE = Path("/usr/lib/ccache")
_LINK_ERROR = re.compile(r"ld returned \d+ exit status|ImportError: .*undefined symbol")
_COMPILE_ERROR = re.compile(r":\d+: (?:fatal )?error: ")
_OWN_FOLDERS = re.compile(r"/CMakeFiles/\d|/meson-private/")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | {
    "PATH": os.pathsep.join([str(_CCACHE), str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
    "PYTHONPATH": str(Path(__file__).parents[1]),
    "CCACHE_DIR": str(CACHE / "ccache"),
    "CFLAGS": "-O0 -g0",
    "CXXFLAGS": "-O0 -g0",
    "LC_ALL": "C.UTF-8",
}


class Checkout:
    def __init__(self, project: RealProject) -> None:
        self.project = project
        self.folder = CACHE / project.name / "work"
        self._built = CACHE / project.name / "built"
        shutil.rmtree(self.folder.parent, ignore_errors=True)
        self.folder.mkdir(parents=True)
        subprocess.run(["tar", "-xf", fetched(project), "--strip-components=1"], cwd=self.folder, check=True)
        self._tracked = {path.relative_to(self.folder) for path in _files(self.folder)}
        self._trace = self.folder.parent / "trace.json"
        tracing = ("--trace-format=json-v1", f"--trace-redirect={self._trace}") if "CMake" in project.system else ()
        for command in filter(None, ((*project.configure, *tracing), project.command)):
            if (done := self.run(command)).returncode:
                raise SystemExit(f"{project.name} does not build:\n{(done.stdout + done.stderr)[-2000:]}")
        shutil.copytree(self.folder, self._built, symlinks=True)

    def run(self, command: Sequence[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )

    def text_of(self, file: str) -> str:
        return (self._built / file).read_text("utf-8")

    def is_evaluated(self, one: Break) -> bool:
        """False for a line in a branch that CMake does not take here, where no break can matter."""
        return not self._trace.exists() or (str(self.folder / one.file), one.line) in self._traced

    @cached_property
    def _traced(self) -> set[tuple[str, int]]:
        calls = (json.loads(line) for line in self._trace.read_text("utf-8").splitlines()[1:])
        return {
            (call["file"], n) for call in calls for n in range(call["line"], call.get("line_end", call["line"]) + 1)
        }

    def make(self, one: Break) -> None:
        """Breaks the project. Its objects stay, to save time, but for any that the break would leave stale."""
        shutil.rmtree(self.folder)
        shutil.copytree(self._built, self.folder, symlinks=True)
        (self.folder / one.file).write_text(one.applied_to(self.text_of(one.file)), "utf-8")
        stem = Path(one.change.word).stem if one.change.kind == "drop-source" else None
        is_flag = one.change.kind in ("drop-define", "drop-pic", "drop-language")
        for path in list(self._outputs(self.folder)):
            if path.suffix in (".o", ".d") and (is_flag or path.name.partition(".")[0] == stem):
                path.unlink()
        self.remove_linked()

    def remove_linked(self) -> None:
        for path in [path for path in self._outputs(self.folder) if _is_linked(path)]:
            path.unlink()

    def outcome(self) -> str:
        """Builds, and says how that ends: `builds`, `fails to link` or `fails earlier`."""
        done = self.run(self.project.command)
        log = done.stdout + done.stderr
        if done.returncode == 0:
            return "builds"
        return "fails to link" if _LINK_ERROR.search(log) and not _COMPILE_ERROR.search(log) else "fails earlier"

    def contents(self) -> dict[str, bytes | None]:
        """Of each file that came in the archive."""
        paths = {name.as_posix(): self.folder / name for name in self._tracked}
        return {name: path.read_bytes() if path.is_file() else None for name, path in paths.items()}

    @cached_property
    def built_libraries(self) -> dict[Path, str]:
        """The stem of each library that the sound project builds."""
        return {path: stem for path in self._outputs(self._built) if _is_linked(path) and (stem := _stem(path))}

    @cached_property
    def definitions(self) -> dict[str, set[str]]:
        """What each library that the sound project builds or loads defines, by stem, as nm has it."""
        linked = [str(path) for path in self._outputs(self._built) if _is_linked(path)]
        loaded = map(Path, re.findall(r"=> (/\S+)", self.run(["ldd", *linked]).stdout))
        outside = {path: stem for path in loaded if self.folder not in path.parents and (stem := _stem(path))}
        names: dict[str, set[str]] = {}
        for path, stem in (self.built_libraries | outside).items():
            listing = self.run(["nm", "-Cg", "--defined-only", *["-D"] * (path.suffix != ".a"), str(path)]).stdout
            names.setdefault(stem, set()).update(re.findall(r"(?m)^\w+ \w ([^@\n]+)", listing))
        return names

    def _outputs(self, folder: Path) -> Iterator[Path]:
        for path in _files(folder):
            if path.relative_to(folder) not in self._tracked and not _OWN_FOLDERS.search(path.as_posix()):
                yield path


def _files(folder: Path) -> Iterator[Path]:
    return (Path(root, name) for root, _, names in os.walk(folder) for name in names)


def _is_linked(path: Path) -> bool:
    """Whether this is an archive, a shared library, a program, or a link to one."""
    if path.suffix == ".o" or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(8).startswith((b"\x7fELF", b"!<arch>", b"!<thin>"))


def _stem(path: Path) -> str | None:
    match = re.fullmatch(r"lib(.+?)\.(?:a|so[\d.]*)", path.name)
    return match[1] if match else None
