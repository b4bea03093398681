import pytest

import symscope
from symscope.names.demangle import demangle_all
from symscope.names.guard import GuardedDemangler


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("_ZNK3c106Device3strEv", "c10::Device::str() const"),
        ("__ZN2at4onesEl", "at::ones(long)"),
        ("?warp_size@cuda@at@@YAHXZ", "int __cdecl at::cuda::warp_size(void)"),
        ("__imp_?f@@YAXXZ", "__declspec(dllimport) void __cdecl f(void)"),
        ("__imp__Z1fv", "__declspec(dllimport) f()"),
        ("?f@@$$hYAHH@Z", "int __cdecl f(int)"),
        ("_Z1fv@@LIB_1.0", "f()@@LIB_1.0"),
        ("_ZGTtNKSt9exception4whatEv", "transaction clone for std::exception::what() const"),
        ("_Z1fIIiEEvDpT_", "void f<int>(int)"),
        ("deflate", "deflate"),
        ("_Zebra", "_Zebra"),
        ("?", "?"),
        # C++ names that look like Rust's legacy ones.
        ("_ZN4List4headEv", "List::head()"),
        ("__ZN4List4headERKS_", "List::head(List const&)"),
        ("_ZN4Rect1hE", "Rect::h"),
        ("_ZN12_GLOBAL__N_12h1Ei", "(anonymous namespace)::h1(int)"),
        ("_ZN17hash_table_bucket4headEv", "hash_table_bucket::head()"),
        ("_ZN3lib5a$LT$Ev", "lib::a$LT$()"),
    ],
)
def test_every_scheme(name, text):
    assert symscope.demangle(name) == text


def test_a_long_name_is_not_cut():
    assert symscope.demangle(f"_Z5000{'a' * 5000}v") == "a" * 5000 + "()"


def test_names_inside_text():
    text = "ld: `_Z1fi', (?g@@YAXXZ). What? not_Z1fv"
    assert symscope.demangle_text(text) == "ld: `f(int)', (void __cdecl g(void)). What? not_Z1fv"


def expanding(levels):
    """Each parameter holds the one before it twice."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return "_Z1f1AIiiE" + "".join(f"S_IS{digits[level]}_S{digits[level]}_E" for level in range(levels))


@pytest.mark.parametrize(
    "hostile",
    ["_Z1f" + "P" * 60_000 + "i", "?f@@YAX" + "PEA" * 20_000 + "H@Z", expanding(34)],
    ids=["deep", "deep msvc", "expanding"],
)
def test_a_hostile_name_costs_its_neighbours_nothing(hostile):
    before, result, after = GuardedDemangler().demangle(["_Z1av", hostile, "_Z1bv"], "llvm")
    assert (before, after) == ("a()", "b()")
    assert len(result) <= 250 * len(hostile)


def test_a_moderate_expansion_is_read():
    assert demangle_all([expanding(2)])[0].startswith("f(A<int, int>, A<A<int, int>, A<int, int>>")


def test_a_list_long_enough_for_two_children_keeps_its_order():
    assert demangle_all(f"_Z6f{number:05}v" for number in range(31_000)) == [
        f"f{number:05}()" for number in range(31_000)
    ]
