"""Reads the GPU code of some files, and works out who built each and how."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from symscope.formats import LibraryFile, open_libraries, sound_libraries
from symscope.formats.source import split_wheel_path
from symscope.knowledge.cuda_releases import cuda, is_nvidias, is_used_on_request
from symscope.knowledge.library_packages import package_of_library
from symscope.knowledge.packages import packages
from symscope.libraries.optional_files import absolute, entries, is_file, text_of
from symscope.libraries.ownership import package_of
from symscope.model.binary import Library
from symscope.model.cuda import numbers
from symscope.model.errors import InputError, UnknownFormatError
from symscope.model.gpu import FatBinary, distinct_images
from symscope.model.gpu_facts import GpuBuildPlace, GpuFile, TorchFacts
from symscope.model.load import LoadTrace
from symscope.names.demangle import demangle_all
from symscope.names.files import stem_of
from symscope.project.cmake.cache import read_cache

Skip = Callable[[str, str], None]

_MOST_PARENTS = 5
_MOST_KERNELS = 500
_CMAKE_SETTING = r"(?m)^[^#\n]{0,200}?\b(CMAKE_)?CUDA_ARCHITECTURES\s+([^)\n]{0,200})"


def read_gpu_files(named: Sequence[str], others: Iterable[str], skip: Skip) -> list[GpuFile]:
    """Each named file, and each other one that has fat binaries. Only damage to a named one raises."""
    files: dict[str, GpuFile] = {}
    for path in named:
        for opened in sound_libraries(path):
            if file := _read(opened, is_named=opened.library.wheel != path):
                files.setdefault(os.path.realpath(file.path), file)
    seen = {os.path.realpath(path) for path in named}
    for path in others:
        if seen.isdisjoint(map(os.path.realpath, {path, split_wheel_path(path)[0]})):
            seen.add(os.path.realpath(path))
            files |= {os.path.realpath(file.path): file for file in _read_if_sound(path, skip)}
    return list(files.values())


def libraries_loaded(traces: Iterable[LoadTrace]) -> list[str]:
    return list(dict.fromkeys(edge.winner.path for trace in traces for edge in trace.edges if edge.winner))


def kernel_texts(files: Iterable[GpuFile]) -> dict[str, str]:
    own = (one for file in files if not file.maker for one in file.fat_binaries)
    names = list(dict.fromkeys(one.kernels[0] for one in own if one.kernels))[:_MOST_KERNELS]
    return dict(zip(names, demangle_all(names), strict=True)) if names else {}


def torch_facts(files: Iterable[GpuFile]) -> TorchFacts:
    """Recent releases list their own builds, in the module that warns of an unsupported GPU."""
    core = next((file for file in files if file.is_core and file.installed), None)
    if core is None or core.installed is None:
        return TorchFacts()
    folder = absolute(core.path).parent.parent
    table = text_of(folder / "cuda" / "__init__.py").partition("\nPYTORCH_RELEASES_CODE_CC")[2].partition("\n}")[0]
    module = packages()["torch"].module
    companions = tuple(name for name in (module.released_together if module else ()) if name in entries(folder.parent))
    return TorchFacts(core.installed.version, tuple(re.findall(r'"(\d\d\.\d)":', table)), companions)


def _read_if_sound(path: str, skip: Skip) -> Iterator[GpuFile]:
    try:
        for opened in open_libraries(path):
            if isinstance(opened, InputError):
                skip(opened.path, opened.reason)
            elif file := _read(opened, is_named=False):
                yield file
    except InputError as error:
        if not isinstance(error, UnknownFormatError):
            skip(error.path, error.reason)


def _read(opened: LibraryFile, *, is_named: bool) -> GpuFile | None:
    library, fat_binaries = opened.library, opened.fat_binaries()
    if all(one.is_empty for one in fat_binaries):
        return GpuFile(library.path, is_named=True) if is_named else None
    stem, torch = stem_of(library.path), packages()["torch"]
    package, installed = package_of_library(stem), package_of(library.path, ask_dpkg=False)
    uses_torch = any(torch.owns(stem_of(dependency.name)) for dependency in library.needed)
    is_nvidia = is_nvidias(stem) or (installed is not None and installed.name.startswith("nvidia-"))
    return GpuFile(
        library.path,
        fat_binaries,
        library.kind in ("shared", "executable"),
        is_named,
        installed,
        "torch" if package is torch else "nvidia" if is_nvidia else None,
        package.title if package else stem,
        is_core=torch.gpu is not None and stem in torch.gpu.backends,
        is_on_request=is_used_on_request(stem),
        uses_torch=uses_torch,
        cuda=_toolkit(library, fat_binaries),
        build=_build_place(library.path, fat_binaries, uses_torch),
    )


def _toolkit(library: Library, fat_binaries: Sequence[FatBinary]) -> str | None:
    """Each release writes its own version of PTX. Without any, the runtime's name has the major version."""
    isa = max((image.isa for image in distinct_images(fat_binaries) if image.isa), key=numbers, default="")
    if toolkit := cuda().writing(isa):
        return toolkit.release
    runtimes = (re.search(r"(?i)cudart(?:-\w+)?(?:\.so\.|64_)(\d\d)", one.name) for one in library.needed)
    return next((match[1] for match in runtimes if match), None)


def _build_place(path: str, fat_binaries: Sequence[FatBinary], uses_torch: bool) -> GpuBuildPlace:
    """For CMake: the build folder that a file lies in, and the line that lists just what some of its code has."""
    if uses_torch:
        return GpuBuildPlace("torch")
    file = absolute(path)
    folder = next((one for one in file.parents[:_MOST_PARENTS] if is_file(one / "CMakeCache.txt")), None)
    try:
        cache = read_cache(str(folder)) if folder else None
    except InputError:
        return GpuBuildPlace("cmake")
    if folder is None or cache is None:
        return GpuBuildPlace("cmake" if folder else "nvcc")
    built = {frozenset(image.capability for image in one.images) for one in fat_binaries}
    inner = file.parent.relative_to(folder)
    for listfile in (Path(cache.root, part, "CMakeLists.txt") for part in (inner, *inner.parents)):
        text = text_of(listfile)
        for setting in re.finditer(_CMAKE_SETTING, text):
            is_own_variable = "${" in setting[2] and "${CMAKE_CUDA_ARCHITECTURES" not in setting[2]
            if is_own_variable or frozenset(map(int, re.findall(r"\b\d{2,3}", setting[2]))) in built:
                line = text.count("\n", 0, setting.start()) + 1
                return GpuBuildPlace("cmake", str(folder), f"{listfile}:{line}", is_property=not setting[1])
    return GpuBuildPlace("cmake", str(folder))
