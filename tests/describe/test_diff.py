import pytest

import symscope
from symscope.describe.export_keys import key_of, mangled_key, plain_key, template_key
from symscope.names.parsing import parse_signature
from tests.support.scenario import CL, LINK_DLL, run_all, shared
from tests.support.tools import write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.mark.parametrize("windows", [False, True])
def test_diff_pairs_each_overload_with_its_own_successor(windows):
    both = "namespace api { int kept() { return 0; } struct Row { Row(%s); }; Row::Row(%s) {} "
    write(".", {
        "old.cpp": both % ("int", "int") + "int gone() { return 0; } int at(int) { return 0; } int at(char*, int) { return 0; } }",
        "new.cpp": both % ("char", "char") + "int fresh() { return 0; } int at(short) { return 0; } int at(char*, short) { return 0; } }",
    })  # fmt: skip
    run_all(*(f"{CL} {name}.cpp" if windows else shared(name, f"{name}.cpp", folder=".") for name in ("old", "new")))
    changes = symscope.diff(*(f"{name}.obj" if windows else f"lib{name}.so" for name in ("old", "new")))
    assert ["gone" in export.demangled for export in changes.removed] == [True]
    assert ["fresh" in export.demangled for export in changes.added] == [True]
    assert {change.aspects for change in changes.changed} == {("parameters",)}
    assert all(change.old.demangled.count(",") == change.new.demangled.count(",") for change in changes.changed)
    assert (len(changes.changed), changes.unchanged) == (3 if windows else 4, 1)


def diff_of(old, new):
    for side, source in (("old", old), ("new", new)):
        write(".", {f"{side}.cpp": source})
        run_all(shared(side, f"{side}.cpp", folder="."))
    return symscope.diff("libold.so", "libnew.so")


def test_each_name_keeps_its_own_text_when_both_sides_share_a_batch(monkeypatch):
    monkeypatch.setattr("symscope.names.demangle.BATCH", 4)
    sides = (("old", 6), ("new", 7))
    changes = diff_of(*("".join(f"void {side}{n}() {{}}" for n in range(count)) for side, count in sides))
    expected = [(f"_Z4{side}{n}v", f"{side}{n}()") for side, count in sides for n in range(count)]
    assert [(export.name, export.demangled) for export in changes.removed + changes.added] == expected


def changed_texts(old, new):
    return {(one.old.demangled, one.new.demangled) for one in diff_of(old, new).changed}


def changed_visitors(old_nodes, new_nodes):
    """Diff a function with an overload for each node, which takes a pointer before and a `Handle` after."""
    old, new = (
        "".join(f"struct {node}; void visit({parameter % node}) {{}}" for node in nodes)
        for nodes, parameter in ((old_nodes, "%s*"), (new_nodes, "Handle<%s>"))
    )
    return changed_texts(old, "template <class> struct Handle {};" + new)


@pytest.mark.parametrize("count", [3, 50])
def test_an_overload_is_paired_with_the_one_that_takes_the_same_class(count):
    nodes = [f"Node{number}" for number in range(count)]
    expected = {(f"visit({node}*)", f"visit(Handle<{node}>)") for node in nodes}
    assert changed_visitors(nodes, ["Added", *nodes]) == expected


BUILT_IN = ["bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned int", "long",
    "unsigned long", "long long", "unsigned long long", "float", "double", "long double", "wchar_t", "char16_t"]  # fmt: skip


def test_each_of_many_instances_is_paired_with_its_own():
    template = "template <class T> struct Vec { void resize(%s) {} };"
    instances = "".join(f"template struct Vec<{one}>;" for one in BUILT_IN)
    expected = {(f"Vec<{one}>::resize(int)", f"Vec<{one}>::resize(long)") for one in BUILT_IN}
    assert changed_texts(template % "int" + instances, template % "long" + instances) == expected


@pytest.mark.parametrize("types", [BUILT_IN, [f"node{number}" for number in range(17)], ["cat", "dog"]])
def test_overloads_are_told_apart_by_any_type(types):
    declared = "".join(f"struct {one};" for one in types if one not in BUILT_IN)
    old, new = (declared + "".join(f"void put({one}{end}) {{}}" for one in types) for end in ("*", " const*"))
    assert changed_texts(old, new + "struct ant; void put(ant*) {}") == {
        (f"put({one}*)", f"put({one} const*)") for one in types
    }


def test_the_names_of_a_constructor_count_as_one_overload():
    old, new = (
        "".join(f"struct {side}{number};" for number in range(9))
        + "struct Key {" + "".join(f"Key({side}{number}*);" for number in range(9)) + "};"
        + "".join(f"Key::Key({side}{number}*) {{}}" for number in range(9))
        for side in ("Old", "New")
    )  # fmt: skip
    assert len(changed_texts(old, new)) == 9


def test_many_overloads_are_told_apart_by_a_rare_class():
    declared = "struct Context;" + "".join(f"struct Node{number};" for number in range(40))
    old, new = (declared + "".join(f"void visit(Context*, Node{n}{end}) {{}}" for n in range(40)) for end in "*&")
    assert changed_texts(old, new) == {(f"visit(Context*, Node{n}*)", f"visit(Context*, Node{n}&)") for n in range(40)}


def test_a_class_that_is_still_taken_does_not_hide_the_successors():
    old, new = ("".join(f"void put({first}&, {one}) {{}}" for one in BUILT_IN) for first in ("Writer", "Sink"))
    declared = "struct Writer; struct Sink;"
    changed = changed_texts(declared + old, declared + new + "void put(Writer&, Sink&) {}")
    assert changed == {(f"put(Writer&, {one})", f"put(Sink&, {one})") for one in BUILT_IN}


def test_many_classes_of_one_name_are_told_apart_by_their_scopes():
    old, new = (
        "".join(f"namespace op{n} {{ struct P; }} void run(op{n}::P{end}) {{}}" for n in range(40)) for end in "*&"
    )
    assert changed_texts(old, new) == {(f"run(op{n}::P*)", f"run(op{n}::P&)") for n in range(40)}


@pytest.mark.parametrize(("shared_type", "count"), [("int", 0), ("Context*", 1)])
def test_a_type_that_many_overloads_share_pairs_them_only_if_it_is_a_class(shared_type, count):
    old, new = (
        "struct Context;" + "".join(f"struct {node}; void visit({node}*, {shared_type}) {{}}" for node in nodes)
        for nodes in (["Gone"], [f"Node{number}" for number in range(20)])
    )
    assert len(changed_texts(old, new)) == count


@pytest.mark.parametrize("other", ["Key(Key const&, int)", "Key(Key&&)", "Key(Key const&)"])
def test_a_copy_constructor_is_paired_only_with_one_that_takes_its_class(other):
    source = "struct Key { %s; }; Key::%s {}"
    assert changed_texts(source % (("Key(Key&)",) * 2), source % (other, other)) == {
        ("Key::Key(Key&)", f"Key::{other}")
    }


@pytest.mark.parametrize("copy", ["Key(Key&)", "Key(Key&&)", "Key(Key const&)"])
def test_a_copy_constructor_does_not_succeed_one_of_other_types(copy):
    assert not changed_texts(*(f"struct Key {{ {one}; }}; Key::{one} {{}}" for one in ("Key(int)", copy)))


def test_among_many_overloads_a_lost_one_is_not_paired_with_a_stranger():
    nodes = [f"Node{number}" for number in range(20)]
    changed = changed_visitors(["Gone", *nodes], ["Added", *nodes])
    assert {old for old, _ in changed} == {f"visit({node}*)" for node in nodes}


def test_among_many_overloads_one_without_parameters_follows_only_its_like():
    declared = "struct Gone;" + "".join(f"struct Node{number};" for number in range(20))
    added = "".join(f"void visit(Node{number}*) {{}}" for number in range(20))
    old, new = "namespace api { void visit() {} }", f"namespace api::cpu {{ void visit() {{}} {added} }}"
    assert changed_texts(old, declared + new) == {("api::visit()", "api::cpu::visit()")}
    assert not changed_texts(declared + "void visit(Gone*) {}", declared + "void visit() {}" + added)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [("sha_1 init run", "sha_256 init run", 0), ("open_71 close_71", "open_72 close_72", 2)],
)
def test_diff_takes_a_number_for_a_release_only_when_most_names_have_it(old, new, changed):
    for side, names in (("old", old), ("new", new)):
        write(".", {f"{side}.c": "".join(f"void {name}(void) {{}}" for name in names.split())})
        run_all(shared(side, f"{side}.c", folder=".", compiler="gcc"))
    assert len(symscope.diff("libold.so", "libnew.so").changed) == changed


def test_an_added_name_of_std_is_a_leak_whether_or_not_it_has_a_rival():
    added = "namespace std { void fresh() {} void at(short) {} } namespace api::std { void own() {} }"
    write(".", {"old.cpp": "namespace std { void at(int) {} }", "new.cpp": added})
    run_all(f"{CL} /std:c++17 old.cpp new.cpp")
    changes = symscope.diff("old.obj", "new.obj")
    leaks = {one.name.partition("@")[0]: one.is_leaked for one in (*changes.added, changes.changed[0].new)}
    assert leaks == {"?fresh": True, "?at": True, "?own": False}


@pytest.mark.parametrize(
    "build",
    ["x86_64-w64-mingw32-gcc -shared geo.c -o geo.dll -Wl,--out-implib,geo.lib", f"{CL} geo.c; {LINK_DLL} geo.obj"],
)
def test_a_dll_does_not_differ_from_its_import_library(build):
    write(".", {"geo.c": "__declspec(dllexport) int area(void) { return 0; }"})
    run_all(build)
    changes = symscope.diff("geo.lib", "geo.dll")
    assert (changes.removed, changes.added, changes.unchanged, changes.old_soname) == ((), (), 1, "geo.dll")


TEXTS = [
    "public: virtual class at::Tensor __cdecl at::Tensor::to(enum c10::ScalarType) const",
    "class std::tuple<int, int> * __cdecl at::native::sort(int)",
    "public: struct A::B & __cdecl A::B::operator=(struct A::B const &)",
    "public: static char const *const at::_ops::add::name",
    "geo::v2::Shape::~Shape()",
    "vtable for geo::Shape",
    "area(int)",
]
NOT_PLAIN = [
    "class std::function<void __cdecl(void)> __cdecl make(void)",
    "void (__cdecl * __cdecl handler(void))(int)",
    "geo::Shape::operator unsigned int() const",
    "geo::Shape::operator()(int)",
    "geo::area(int)::cache",
    "int `int __cdecl geo::area(int)'::`2'::cache",
    "int geo::area<Shape>(int)",
    "",
]


@pytest.mark.parametrize(
    "name",
    [
        "?area@@YAHH@Z",
        "?area@Shape@geo@@QEBAHXZ",
        "??4Shape@v2@geo@@QEAAAEAU012@AEBU012@@Z",
        "??0Shape@@QEAA@XZ",
        "??1ShapeImpl@v2@geo@@UEAA@XZ",
        "??_7Shape@geo@@6B@",
        "??_7Square@geo@@6BShape@1@@",
        "??0runtime_error@std@@QEAA@PEBD@Z",
        "?name@add@_ops@at@@2QEBDEB",
        "?_Xlength_error@std@@YAXPEBD@Z",
        "?handler@geo@@YAP6AXH@ZXZ",
    ],
)
def test_key_of_a_stored_name_is_the_parsed_one(name):
    assert mangled_key(name) == key_of(parse_signature(symscope.demangle(name), "msvc"))


@pytest.mark.parametrize(
    "name",
    [
        "??0?$Grid@H@@QEAA@XZ",
        "??0Shape@0@QEAA@XZ",
        "??_7?$Grid@H@@6B@",
        "??$area@H@@YAHH@Z",
        "?at@?$Grid@H@@QEAAHXZ",
        "?geo@0@YAHXZ",
        "?n@?1??f@@YAHXZ@4HA",
        "_Z1fv",
    ],
)
def test_a_stored_name_with_more_than_words_has_no_key(name):
    assert mangled_key(name) is None


def test_vtables_of_two_instances_are_not_rivals():
    pixel, cell = (key_of(parse_signature(f"vtable for geo::Grid<{one}>")) for one in ("Pixel", "Cell"))
    assert pixel != cell


def test_key_without_parsing_is_the_parsed_one_or_none():
    assert [plain_key(text) for text in TEXTS] == [key_of(parse_signature(text)) for text in TEXTS]
    assert not any(map(plain_key, NOT_PLAIN))


@pytest.mark.parametrize(
    ("text", "scheme"),
    [
        ("int geo::area<Shape>(int)", "itanium"),
        ("geo::Grid<geo::Cell, std::pair<int, Pixel> >::at(unsigned long) const", "itanium"),
        ("vtable for geo::Grid<void (Pixel&)>", "itanium"),
        ("const geo::Grid<struct Pixel, struct Cell>::`vftable'{for `geo::Shape'}", "msvc"),
        ("public: __cdecl geo::Grid<struct Pixel, 3>::Grid<struct Pixel, 3>(class std::vector<int> &)", "msvc"),
        ("class std::function<void __cdecl(void)> __cdecl make(void)", "msvc"),
    ],
)
def test_key_of_an_instance_is_the_parsed_one(text, scheme):
    assert template_key(text, scheme) == key_of(parse_signature(text, scheme))


@pytest.mark.parametrize("text", ["area(int)", "bool geo::operator<(A, B)", "void call<&A::operator()>()"])
def test_what_only_looks_like_an_instance_is_left_to_the_parser(text):
    assert template_key(text, "itanium") is None


def test_diff_follows_an_instance_into_a_base_class_and_across_string_abis():
    template = "#include <string>\nstruct Pixel {}; namespace api { struct %s { template <class T> void put(T) {} };"
    instances = "template void %s::put(Pixel); template void %s::put(std::string); template void %s::put(%s); }"
    for side, owner, own in (("old", "Image", "char"), ("new", "ImageBase", "Pixel *")):
        write(".", {f"{side}.cpp": template % owner + instances % (owner, owner, owner, own)})
        run_all(shared(side, f"{side}.cpp", folder=".", flags=f"-D_GLIBCXX_USE_CXX11_ABI={int(side == 'new')}"))
    aspects = {change.aspects for change in symscope.diff("libold.so", "libnew.so").changed}
    assert aspects >= {("scope",), ("scope", "string-abi")}
