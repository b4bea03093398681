"""CMake's Visual Studio generator. It does not run here: its files and the linker's log were written for this test."""

import pytest

import symscope
from tests.support.projects import listfile
from tests.support.tools import write

VCXPROJ = """<?xml version="1.0" encoding="UTF-8"?>
<Project DefaultTargets="Build" xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
  <ItemGroup Label="ProjectConfigurations">
    <ProjectConfiguration Include="Debug|x64"><Configuration>Debug</Configuration><Platform>x64</Platform></ProjectConfiguration>
  </ItemGroup>
  <PropertyGroup Label="Globals"><ProjectName>{name}</ProjectName></PropertyGroup>
  <PropertyGroup Condition="'$(Configuration)|$(Platform)'=='Debug|x64'" Label="Configuration">
    <ConfigurationType>{kind}</ConfigurationType>
    <OutDir>{build}/Debug/</OutDir>
  </PropertyGroup>
  <ItemGroup><ClCompile Include="{source}" /></ItemGroup>
</Project>"""
LOG = (
    'main.obj : error LNK2019: unresolved external symbol "int __cdecl {0}(void)" (?{0}@@YAHXZ) referenced in function main'
    " [C:\\p\\build\\app.vcxproj]\n"
    "C:\\p\\build\\Debug\\app.exe : fatal error LNK1120: 1 unresolved externals [C:\\p\\build\\app.vcxproj]\n"
)


@pytest.mark.parametrize(
    ("missing", "added"),
    [
        ("store_open", "+add_executable(app main.cpp store.cpp)\n"),
        ("util_add", "+target_link_libraries(app PRIVATE util)\n"),
    ],
)
def test_targets_and_sources_come_from_the_generated_projects(in_tmp_path, missing, added):
    root, build = in_tmp_path.as_posix(), (in_tmp_path / "build").as_posix()
    projects = {"app": ("Application", "main.cpp"), "util": ("StaticLibrary", "util.cpp")}
    files = {
        "CMakeLists.txt": listfile("add_library(util util.cpp)\nadd_executable(app main.cpp)", "CXX"),
        "main.cpp": f"int {missing}(); int main() {{ return {missing}(); }}",
        "util.cpp": "int util_add() { return 0; }",
        "store.cpp": "int store_open() { return 0; }",
        "build/CMakeCache.txt": f"CMAKE_CACHEFILE_DIR:INTERNAL={build}\nCMAKE_HOME_DIRECTORY:INTERNAL={root}\n"
        "CMAKE_GENERATOR:INTERNAL=Visual Studio 17 2022",
        "build/CMakeFiles/TargetDirectories.txt": "\n".join(f"{build}/CMakeFiles/{name}.dir" for name in projects),
    }
    for name, (kind, source) in projects.items():
        files[f"build/{name}.vcxproj"] = VCXPROJ.format(name=name, kind=kind, build=build, source=f"{root}/{source}")
    write(".", files)
    report = symscope.resolve_text(LOG.format(missing))
    assert report.findings[0].confidence == "proved"
    assert added in report.fix.patch
