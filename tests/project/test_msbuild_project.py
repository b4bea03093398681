"""Reading and editing .vcxproj files.

MSBuild does not run here. Every project, solution, log and tlog below was written for these tests, in Visual Studio's
layout, and no edit is proved by a build.
"""

import codecs
from xml.etree import ElementTree

import pytest

from symscope.logs import parse_log
from symscope.model import edit_kinds as kinds
from symscope.model.report import LinkItem
from symscope.project.msbuild_project import find
from tests.support.patches import patch, refusal

WHEN = "Condition=\"'$(Configuration)|$(Platform)'=='{}|x64'\""
DEBUG, RELEASE = WHEN.format("Debug"), WHEN.format("Release")
GUID = "{11111111-2222-3333-4444-55555555abcd}"
LOG = r"""main.obj : error LNK2019: unresolved external symbol f referenced in function main [D:\ci\app\app.vcxproj]
D:\ci\x64\Release\tool.exe : fatal error LNK1120: 1 unresolved externals [D:\ci\app\app.vcxproj]"""
ITEMS = f"""    <ClCompile Include="src\\Main.cpp" />
    <ClCompile Include="src\\off.cpp">
      <ExcludedFromBuild {RELEASE}>true</ExcludedFromBuild>
    </ClCompile>
    <None Include="src\\none.cpp" />"""
FILTERS = """<Project>
  <ItemGroup>
    <ClCompile Include="src\\Main.cpp">
      <Filter>Quellen &amp; Größen</Filter>
    </ClCompile>
  </ItemGroup>
</Project>"""


def vcxproj(kind, name, items):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<Project xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
  <!-- Größe -->
  <ItemGroup Label="ProjectConfigurations">
    <ProjectConfiguration Include="Debug|x64" />
    <ProjectConfiguration Include="Release|x64" />
  </ItemGroup>
  <PropertyGroup>
    <ProjectGuid>{GUID}</ProjectGuid>
    <ConfigurationType>{kind}</ConfigurationType>
    <TargetName>{name}</TargetName>
    <UseDebugLibraries {DEBUG}>true</UseDebugLibraries>
  </PropertyGroup>
  <Import Project="..\\common.props" />
  <ItemDefinitionGroup {DEBUG}>
    <ClCompile>
      <PreprocessorDefinitions>_DEBUG;%(PreprocessorDefinitions)</PreprocessorDefinitions>
    </ClCompile>
    <Link />
  </ItemDefinitionGroup>
  <ItemGroup>
{items}
  </ItemGroup>
  <Import Project="$(VCTargetsPath)\\Microsoft.Cpp.targets" />
</Project>"""


def save(folder, files, mark=codecs.BOM_UTF8, encoding="utf-8"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(mark + text.replace("\n", "\r\n").encode(encoding))


@pytest.fixture
def read(tmp_path):
    files = {
        "demo.sln": 'Project("{0}") = "app", "app\\app.vcxproj", "{1}"\nProject("{0}") = "core", "core\\core.vcxproj", "{2}"',
        "common.props": "<Project><ItemDefinitionGroup><ClCompile><PreprocessorDefinitions>ALL=1</PreprocessorDefinitions></ClCompile></ItemDefinitionGroup></Project>",
        "app/app.vcxproj": vcxproj("Application", "tool", ITEMS),
        "app/app.vcxproj.filters": FILTERS,
        "app/src/main.cpp": "",
        "core/core.vcxproj": vcxproj("StaticLibrary", "$(ProjectName)", '    <ClCompile Include="**\\*.c" />'),
        "core/deep/core.c": "",
    }
    save(tmp_path, files)
    return lambda log=LOG: find([str(tmp_path / "app"), str(tmp_path)], parse_log(log).links[0])


def text_of(path):
    """Checks that the file is well formed, and keeps its mark and its line ends."""
    data = path.read_bytes()
    ElementTree.fromstring(data)
    assert data.startswith(codecs.BOM_UTF8)
    assert data.count(b"\n") == data.count(b"\r\n")
    return data.decode("utf-8-sig").replace("\r\n", "\n")


def test_a_solution_is_read_in_the_failing_configuration(read, tmp_path):
    project = read()
    app, core = project.targets
    assert project.target_of(parse_log(LOG).links[0]) is app
    assert project.target_of(parse_log(LOG.splitlines()[0]).links[0]) is app
    assert [path.lower() for path in app.sources] == [str(tmp_path / "app/src/main.cpp").lower()]
    assert (core.kind, core.output, core.sources) == (
        "static",
        str(tmp_path / "x64/Release/core.lib"),
        (str(tmp_path / "core/deep/core.c"),),
    )
    assert project.compile_command(app).defines == ("ALL=1",)
    debug = read(LOG.replace("Release", "Debug"))
    assert len(debug.named("app").sources) == 2
    assert debug.compile_command(debug.named("app")).defines == ("_DEBUG", "ALL=1")


def test_commands_and_headers_come_from_the_tracking_logs(read, tmp_path):
    folder = tmp_path / "app/x64/Release/app.tlog"
    save(folder, {"app.lastbuildstate": "PlatformToolSet=v143:\nRelease|x64|D:\\ci\\|\n"})
    logs = {
        "link.command.1.tlog": '^D:\\CI\\MAIN.OBJ\n/OUT:"D:\\CI\\TOOL.EXE" /NOLOGO USER32.LIB\nX64\\RELEASE\\MAIN.OBJ\n',
        "CL.command.1.tlog": "^D:\\CI\\APP\\SRC\\MAIN.CPP\n/c /D NDEBUG /MD D:\\CI\\APP\\SRC\\MAIN.CPP\n^D:\\CI\\MAIN.CPP\n/c /D OTHER D:\\CI\\MAIN.CPP\n",
        "CL.read.1.tlog": "^D:\\CI\\APP\\SRC\\MAIN.CPP\nC:\\VS\\CLUI.DLL\nD:\\CI\\APP\\OWN.H\n",
    }
    save(folder, logs, codecs.BOM_UTF16_LE, "utf-16-le")
    project = read()
    app = project.named("app")
    assert [one.text for one in project.link_command(app).inputs] == ["USER32.LIB", "X64\\RELEASE\\MAIN.OBJ"]
    assert project.compile_command(app, app.sources[0]).defines == ("NDEBUG",)
    assert project.headers_of(app, app.sources[0]) == ["D:\\CI\\APP\\OWN.H"]


def test_sources_are_added_or_mended_in_place(read, tmp_path):
    project = read()
    names = ("new&$(x).cpp", "off.cpp", "none.cpp")
    patch(
        project, "app", *(kinds.CompileSource(str(tmp_path / "app/src" / name), project.named("app")) for name in names)
    )
    assert """
    <ClCompile Include="src\\Main.cpp" />
    <ClCompile Include="src\\new&amp;%24(x).cpp" />
    <ClCompile Include="src\\off.cpp" />
    <ClCompile Include="src\\none.cpp" />
""" in text_of(tmp_path / "app/app.vcxproj")
    assert text_of(tmp_path / "app/app.vcxproj.filters").count("      <Filter>Quellen &amp; Größen</Filter>\n") == 3
    assert len(read().named("app").sources) == 4


def test_a_sibling_becomes_a_reference(read, tmp_path):
    project = read()
    patch(
        project,
        "app",
        kinds.LinkTarget("core.lib", library=project.named("core")),
        libraries=["core.lib"],
        toolchain="msvc",
    )
    text = text_of(tmp_path / "app/app.vcxproj")
    assert f'    <ProjectReference Include="..\\core\\core.vcxproj">\n      <Project>{GUID}</Project>\n' in text
    assert "AdditionalDependencies" not in text
    assert read().named("app").links == ("core",)


def test_settings_reach_each_configuration_that_they_suit(read, tmp_path):
    libraries = ["ws2_32.lib", LinkItem("own.lib", str(tmp_path / "lib"))]
    edits = (
        kinds.Define("A", "1"),
        kinds.SetRuntime(kinds.Runtime(False, False)),
        kinds.Configure("subsystem", "windows"),
    )
    patch(read(), "app", *edits, libraries=libraries, toolchain="msvc")
    assert f"""
  <ItemDefinitionGroup {DEBUG}>
    <ClCompile>
      <PreprocessorDefinitions>_DEBUG;A=1;%(PreprocessorDefinitions)</PreprocessorDefinitions>
      <RuntimeLibrary>MultiThreadedDebug</RuntimeLibrary>
    </ClCompile>
    <Link>
      <SubSystem>Windows</SubSystem>
      <AdditionalDependencies>ws2_32.lib;%(AdditionalDependencies)</AdditionalDependencies>
    </Link>
  </ItemDefinitionGroup>
  <ItemDefinitionGroup {RELEASE}>
    <ClCompile>
      <PreprocessorDefinitions>A=1;%(PreprocessorDefinitions)</PreprocessorDefinitions>
      <RuntimeLibrary>MultiThreaded</RuntimeLibrary>
    </ClCompile>
    <Link>
      <SubSystem>Windows</SubSystem>
      <AdditionalDependencies>ws2_32.lib;own.lib;%(AdditionalDependencies)</AdditionalDependencies>
      <AdditionalLibraryDirectories>..\\lib;%(AdditionalLibraryDirectories)</AdditionalLibraryDirectories>
    </Link>
  </ItemDefinitionGroup>
""" in text_of(tmp_path / "app/app.vcxproj")


def test_a_group_that_all_configurations_share_gets_conditions(read, tmp_path):
    save(tmp_path, {"app/app.vcxproj": vcxproj("Application", "tool", ITEMS).replace(f"Group {DEBUG}", "Group")})
    patch(read(), "app", kinds.SetRuntime(kinds.Runtime(True, False)), kinds.Configure("openmp"), toolchain="msvc")
    text = text_of(tmp_path / "app/app.vcxproj")
    assert f"<RuntimeLibrary {DEBUG}>MultiThreadedDebugDLL<" in text
    assert f"<RuntimeLibrary {RELEASE}>MultiThreadedDLL<" in text
    assert text.count("<OpenMPSupport>true<") == 1


def test_a_release_configuration_gets_no_debug_runtime(read):
    assert "Release|x64" in refusal(read(), "app", kinds.SetRuntime(kinds.Runtime(True, True))).reason


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("_DEBUG", "CMAKE_INTDIR"),
        ("<Project ", '<!DOCTYPE p [<!ENTITY a "b">]><Project '),
        ("</Project>", ""),
        ("<Link />", "<a>" * 9000),
    ],
    ids=["generated", "entities", "cut", "deep"],
)
def test_a_generated_or_damaged_project_is_not_read(read, tmp_path, old, new):
    save(tmp_path, {"app/app.vcxproj": vcxproj("Application", "tool", ITEMS).replace(old, new)})
    assert read() is None
