"""From any clue in a log to the package, its release and its install command. The Microsoft and Apple logs are written."""

import pytest

import symscope
from symscope.evidence import installation
from symscope.knowledge.library_packages import known_file
from symscope.knowledge.packages import packages
from symscope.model.report import BuiltFor

DEBIAN = "/usr/bin/ld: /usr/lib/gcc/x86_64-linux-gnu/12/crtbeginS.o: in function `f':\n"
FEDORA = "/usr/bin/ld: /usr/lib/gcc/x86_64-redhat-linux/13/crtbeginS.o: in function `f':\n"
CONDA = "/opt/conda/bin/x86_64-conda-linux-gnu-ld: a.o: in function `f':\n"
ALPINE = (
    "/usr/lib/gcc/x86_64-alpine-linux-musl/13.2.1/../../../../x86_64-alpine-linux-musl/bin/ld: a.o: in function `f':\n"
)
GNU = "a.c:(.text+0x1): undefined reference to `{}'\n"
MSVC = "a.obj : error LNK2019: unresolved external symbol {} referenced in function main\n"
APPLE = 'Undefined symbols for architecture arm64:\n  "{}", referenced from:\n      _main in a.o\n'
FRAME = '  File "/env/lib/python3.11/site-packages/wob/__init__.py", line 1, in <module>\n'
IMPORT = "ImportError: /env/lib/python3.11/site-packages/wob/_c.cpython-311-x86_64-linux-gnu.so: undefined symbol: {}"
NO_FILE = "ImportError: {}: cannot open shared object file: No such file or directory"
NO_HEADER = "a.cpp:1:10: fatal error: {}: No such file or directory"
IMREAD = "?imread@cv@@YA?AVMat@1@AEBV?$basic_string@DU?$char_traits@D@std@@V?$allocator@D@2@@std@@H@Z"


@pytest.fixture(autouse=True)
def on_debian(monkeypatch):
    monkeypatch.setattr(installation, "host_toolchain", lambda: "gnu")
    monkeypatch.setattr(installation, "host_manager", lambda: "apt")


def resolve(log):
    return symscope.resolve_text(log, discover=False)


def steps(log):
    return [step.sentence for step in resolve(log).fix.steps]


def words(log):
    report = resolve(log)
    return " ".join([*steps(log), *(line for one in report.findings for line in (one.summary, *one.evidence))])


@pytest.mark.parametrize(
    ("log", "flag", "command"),
    [
        (GNU.format("archive_read_new"), "-larchive", "sudo apt install libarchive-dev"),
        (DEBIAN + GNU.format("avcodec_open2"), "-lavcodec", "sudo apt install libavcodec-dev"),
        (FEDORA + GNU.format("archive_read_new"), "-larchive", "sudo dnf install libarchive-devel"),
        (CONDA + GNU.format("archive_read_new"), "-larchive", "conda install -c conda-forge libarchive"),
        (ALPINE + GNU.format("archive_read_new"), "-larchive", "libarchive-dev on Debian, libarchive-devel on Fedora"),
        (MSVC.format("__imp_curl_easy_init"), "libcurl.lib", "vcpkg install curl"),
        (APPLE.format("_sodium_init"), "-lsodium", "brew install libsodium"),
        (GNU.format("boost::filesystem::path::stem() const"), "-lboost_filesystem", "install libboost-filesystem-dev"),
    ],
)
def test_a_symbol_gives_the_flag_and_the_command_for_the_logs_system(log, flag, command):
    report = resolve(log)
    assert [(finding.cause, finding.confidence) for finding in report.findings] == [("missing-library", "likely")]
    assert report.fix.link_args == (flag,)
    assert any(command in step for step in steps(log))


def test_libraries_come_before_those_that_they_need_and_install_with_one_command():
    log = "".join(map(GNU.format, ("EVP_sha256", "inflateEnd", "SSL_new", "curl_easy_init")))
    assert resolve(log).fix.link_args == ("-lcurl", "-lssl", "-lcrypto", "-lz")
    assert sum("apt install" in step for step in steps(log)) == 1


@pytest.mark.parametrize(
    ("names", "flags"),
    [
        (["dgemm_", "dgetrf_"], ("-llapack", "-lblas")),
        (["dgemm_", "openblas_set_num_threads"], ("-lopenblas",)),
        (["QApplication::exec()"], ("-lQt6Widgets",)),
        (["QApplication::exec()", "QString::fromAscii_helper(char const*, int)"], ("-lQt5Widgets", "-lQt5Core")),
    ],
)
def test_of_several_packages_the_one_that_other_names_need_is_chosen(names, flags):
    assert resolve("".join(map(GNU.format, names))).fix.link_args == flags


def test_of_several_packages_the_one_that_the_command_shows_is_chosen():
    log = "g++ main.o -lQt5Core -o app\n" + GNU.format("QApplication::exec()")
    assert resolve(log).fix.link_args == ("-lQt5Widgets",)


@pytest.mark.parametrize("name", ["archive_my_logs", "cudaVectorAdd", "Json::MyWriter::flush()", "pthread_my_pool"])
def test_a_prefix_gives_no_package(name):
    report = resolve(GNU.format(name))
    assert ([finding.cause for finding in report.findings], report.fix.link_args) == (["unknown"], ())
    assert symscope.find(name, discover=False).matches == ()


def test_an_unknown_member_of_a_known_class_may_be_another_releases_at_most():
    report = resolve(GNU.format("Json::Value::madeUp()"))
    assert "may be from a release" in report.findings[0].summary
    assert report.fix.link_args == ()
    assert all(step.when for step in report.fix.steps)


def test_under_msvc_a_library_whose_file_name_varies_is_named_without_a_flag():
    assert resolve(MSVC.format(IMREAD)).fix.link_args == ()
    assert steps(MSVC.format(IMREAD))[0].startswith("Link OpenCV's opencv_imgcodecs.")


@pytest.mark.parametrize(
    ("file", "package", "release"),
    [
        ("libssl.so.1.1", "openssl", "1.1"),
        ("libcrypto-1_1-x64.dll", "openssl", "1.1"),
        ("libcublasLt.so.11", "cublas", "11.3"),
        ("cublas64_12.dll", "cublas", "12.1"),
        ("cudart64_90.dll", "cudart", "9.0"),
        ("libcublas.so.8.0", "cublas", "8.0"),
        ("libcudnn_ops.so.9", "cudnn", "9"),
        ("libboost_regex-vc142-mt-gd-x64-1_75.lib", "boost", "1.75"),
        ("libicuuc.so.66", "icu", "66"),
        ("libpython3.7m.so.1.0", "python", "3.7"),
        ("libavcodec.so.58", "ffmpeg", "4"),
    ],
)
def test_a_files_name_tells_its_release(file, package, release):
    known = known_file(file)
    assert (known.package.name, release in known.releases) == (package, True)


@pytest.mark.parametrize("file", ["libz3.so", "libmypng.so", "libglad.a", "libmd.so.0", "libcurlpp.so", "-lssl_utils"])
def test_a_similar_file_name_is_no_packages(file):
    assert known_file(file) is None


@pytest.mark.parametrize(
    "log",
    [
        *map(NO_FILE.format, ("libsodium.so.18", "libssl.so.10", "liblua5.1.so.0", "libcurl-gnutls.so.4")),
        *(
            f"/usr/bin/ld: cannot find -l{stem}"
            for stem in ("boost_python38", "GLESv2", "lua5.1", "python3.8", "png12")
        ),
        *map(NO_HEADER.format, ("Event.h", "Archive.h")),
    ],
)
def test_no_command_installs_a_package_that_lacks_the_file(log):
    assert "apt install" not in words(log)


def test_a_build_for_the_users_release_comes_before_the_release_that_a_file_wants():
    log = FRAME + NO_FILE.format("libcublasLt.so.11")
    assert "libcublasLt.so.11 is part of CUDA 11's cuBLAS." in words(log)
    assert [step.rpartition(": ")[2] for step in steps(log)] == ["pip install -U wob", "pip install nvidia-cublas-cu11"]
    assert resolve(log).built_for.package == "cuda"


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (FRAME + NO_FILE.format("libGL.so.1"), "sudo apt install libgl1"),
        ("/usr/bin/ld: cannot find -lsodium", "sudo apt install libsodium-dev"),
        ("/usr/bin/ld: cannot find -lc", "glibc-static"),
        ("/usr/bin/ld: cannot find -lnvToolsExt", "CUDA 13 has none"),
        ("LINK : fatal error LNK1104: cannot open file 'atls.lib'", "Visual Studio Installer"),
        ("a.cpp(1): fatal error C1083: Cannot open include file: 'afxwin.h': No such file or directory", "C++ MFC"),
        (NO_HEADER.format("archive.h"), "sudo apt install libarchive-dev"),
        (NO_HEADER.format("libswscale/swscale.h"), "sudo apt install libswscale-dev"),
        (NO_HEADER.format("glib.h"), "pkg-config --cflags glib-2.0"),
        (NO_HEADER.format("QApplication"), "pkg-config --cflags Qt6Widgets"),
        (NO_HEADER.format("QtWidgets/QApplication"), "pkg-config --cflags Qt6Widgets"),
        (NO_HEADER.format("opencv2/opencv.hpp"), "sudo apt install libopencv-dev"),
        (NO_HEADER.format("SDL.h"), "pkg-config --cflags sdl2"),
        (NO_HEADER.format("wob/wob.h"), "apt-file search /wob/wob.h"),
        (FEDORA + "/usr/bin/ld: cannot find -lwob", "dnf provides '*/libwob.so'"),
        ("/usr/bin/ld: cannot find -lhdf5", "pkg-config --libs hdf5"),
        ("ld: library 'asan' not found", "-fsanitize=address"),
        ("gcc -static a.o -o app\n" + GNU.format("png_read_image"), "pkg-config --static --libs libpng16"),
        (APPLE.format("_OBJC_CLASS_$_CAMadeUpLayer"), "QuartzCore"),
        (APPLE.format("_iconv_open"), "-liconv"),
        (APPLE.format("_libiconv_open"), "by its full path"),
        (
            GNU.format("boost::archive::text_iarchive_impl<boost::archive::text_iarchive>::madeUp(int)"),
            "boost_serialization",
        ),
        (IMPORT.format("PyString_FromString").replace(".cpython-311-x86_64-linux-gnu", ""), "built for Python 2.7,"),
        (
            IMPORT.format("getrandom").replace("64-linux-gnu.so", "[64-linux-gnu.so](http://64-linux-gnu.so/)"),
            "x86_64-linux-gnu.so needs",
        ),
        (NO_HEADER.format("THC/THC.h"), "before 1.11"),
        (NO_HEADER.format("THC/THCAtomics.cuh"), "find_package(Torch)"),
        (
            "./app: /lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by ./app)",
            "GCC 12 and later have it",
        ),
        (GNU.format("getrandom"), "glibc 2.25 or later"),
        (GNU.format("av_register_all"), "Link FFmpeg 3 or 4"),
        (MSVC.format("__std_rotate"), "Visual Studio 2026"),
        (MSVC.format("__std_init_once_link_alternate_names_and_abort"), "Visual Studio 2022 17.2"),
        (IMPORT.format("PyArray_API"), "NumPy's"),
        (IMPORT.format("__nvJitLinkComplete_13_0"), "nvidia-nvjitlink>=13.0"),
        *(
            (f"The code execution cannot proceed because {dll} was not found.", "Release")
            for dll in ("MSVCP140D_ATOMIC_WAIT.dll", "msvcr120d.dll", "python311_d.dll")
        ),
        ("The code execution cannot proceed because MSVCR120.dll was not found.", "Visual C++ 2013"),
    ],
)
def test_what_a_clue_leads_to(log, expected):
    assert expected in words(log)


@pytest.mark.parametrize(
    "log",
    [
        IMPORT.format("iJIT_NotifyEvent"),
        IMPORT.format("__cudaPopCallConfiguration"),
        *(f"The code execution cannot proceed because {dll} was not found." for dll in ("uv.dll", "libiomp5md.dll")),
    ],
)
def test_torch_is_named_only_where_the_log_shows_it(log):
    assert "torch" not in words(log)


@pytest.mark.parametrize(("name", "is_stable"), [("PyLong_FromLong", True), ("PyUnicode_New", False)])
def test_python3_lib_has_only_the_stable_abi(name, is_stable):
    assert (resolve(MSVC.format(f"__imp_{name}")).fix.link_args == ("python3.lib",)) == is_stable


@pytest.mark.parametrize(
    ("name", "flag"), [("___asan_init", "-fsanitize=address"), ("_llvm_gcda_emit_arcs", "--coverage")]
)
def test_on_macos_the_driver_links_the_instrumentation(name, flag):
    assert resolve(APPLE.format(name)).fix.link_args == (flag,)


def test_a_name_that_left_python_means_old_source_in_a_module_built_for_a_later_one():
    report = resolve(IMPORT.format("_PyGen_Send"))
    assert "left Python in 3.10" in report.findings[0].summary
    assert "already built for 3.11, so its C source is too old" in report.findings[0].summary
    assert report.built_for.releases[-1] == "3.9"


def test_a_binding_that_is_called_as_its_library_is_no_part_of_it():
    assert resolve(IMPORT.format("LZ4_compress_fast").replace("wob", "lz4")).findings[0].cause == "version-mismatch"


def test_a_name_from_a_later_python():
    assert "was built for Python 3.13 or later" in resolve(IMPORT.format("PyUnicode_EqualToUTF8")).findings[0].summary


def test_built_for_is_for_any_package():
    assert resolve(IMPORT.format("SSL_get_peer_certificate")).built_for == BuiltFor("openssl", ("1.0", "1.1"))
    assert resolve(GNU.format("SSL_new")).built_for is None


def test_find_falls_back_on_the_index_and_names_the_package():
    found = symscope.find("dgetrf_", discover=False).matches
    assert [(match.package, match.known_only) for match in found] == [
        ("lapack", True),
        ("openblas", True),
        ("mkl", True),
    ]


@pytest.mark.parametrize("package", packages().values(), ids=packages())
def test_a_package_owns_its_libraries_and_renames_only_those(package):
    assert all(map(package.owns, package.libraries))
    assert {stem for names in package.renamed.values() for stem in names} <= set(package.libraries)
