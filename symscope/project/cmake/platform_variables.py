"""The variables by which listfiles tell platforms and compilers apart, as CMake recorded them for a build."""

import re
from pathlib import Path

from symscope.libraries.optional_files import matching
from symscope.project.build_text import read_text
from symscope.project.cmake.cache import Cache


def platform_variables(cache: Cache) -> dict[str, str]:
    records = matching(Path(cache.folder, "CMakeFiles"), "*.*.*/CMake*.cmake")
    pattern = r'(?m)^set\((CMAKE_SYSTEM_\w+|CMAKE_\w+_(?:COMPILER|SIMULATE)_ID) "(.*)"\)'
    values = {name: value for path in records for name, value in re.findall(pattern, read_text(str(path)))}
    if not (system := values.get("CMAKE_SYSTEM_NAME")):
        return values
    is_windows, is_msvc = system.startswith("Windows"), "MSVC" in values.values()
    flags = {
        "WIN32": is_windows,
        "UNIX": not is_windows and system != "Generic",
        "APPLE": system in ("Darwin", "iOS", "tvOS", "watchOS", "visionOS"),
        "MSVC": is_msvc,
        "MINGW": is_windows and not is_msvc,
        **{name.upper(): system.lower() == name for name in ("android", "emscripten", "cygwin", "ios")},
    }
    return values | {name: "1" if is_set else "" for name, is_set in flags.items()}
