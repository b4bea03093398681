import pytest
from hypothesis import given
from hypothesis import strategies as st

from symscope.names.brackets import closing_angle
from symscope.names.canonical import canonical
from symscope.names.difference import compare
from symscope.names.fragments import (
    context_fragments,
    exact_fragments,
    leading_fragments,
    local_fragments,
    namesake_fragments,
    telling_fragments,
)
from symscope.names.namesakes import Namesakes, text_filter
from symscope.names.parsing import parse_c_name, parse_signature
from symscope.names.short import short_text

OLD = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"
NEW = OLD.replace("std::basic", "std::__cxx11::basic")
LIBCXX = OLD.replace("std::", "std::__1::")


# The texts in Microsoft's spelling follow public logs; its linker does not run here.
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("f(std::string const&)", f"f({OLD} const&)"),
        ("f(A<B<int> >)", "f(A<B<int>>)"),
        ("f(decltype(nullptr))", "f(std::nullptr_t)"),
        ("g()::{lambda(int)#2}::operator()(int) const", "g()::'lambda0'(int)::operator()(int) const"),
        ("f() [clone .cold]", "f() (.cold)"),
        ("typeinfo for f<int>()::{lambda()#1}", "typeinfo for void f<int>()::'lambda'()"),
        ("std::enable_if<(1)==(1), void>::type f<1>()", "std::enable_if<1 == 1, void>::type f<1>()"),
        ("TLS init function for x", "thread-local initialization routine for x"),
        (
            "public: bool __cdecl A::f(class B const & __ptr64,int)const __ptr64",
            "public: bool __cdecl A::f(class B const &, int) const",
        ),
        ("public: __cdecl A::operator bool(void)const ", "public: bool __cdecl A::operator bool(void) const"),
        (
            "public: virtual void * __cdecl A::`scalar deleting destructor'(unsigned int)",
            "public: virtual void * __cdecl A::`scalar deleting dtor'(unsigned int)",
        ),
        ("char const * const name", "char const *name"),
    ],
)
def test_one_form_for_every_demangler(one, other):
    assert canonical(one) == canonical(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("f(char)", "f(char*)"),
        ("A::f()", "A::f() const"),
        ("int f<int>()", "long f<int>()"),
        (f"f({OLD})", f"f({NEW})"),
        ("void __cdecl f(class A)", "void __cdecl f(struct A)"),
    ],
)
def test_different_symbols_keep_different_forms(one, other):
    assert canonical(one) != canonical(other)


@pytest.mark.parametrize(
    ("text", "qualified", "arguments", "parameters"),
    [
        ("long* at::TensorBase::data_ptr<long>() const", "at::TensorBase::data_ptr", ("long",), ()),
        ("std::ostream& c10::operator<< <long>(std::ostream&, A<B, C>)", "c10::operator<<", ("long",), 2),
        ("bool std::operator<<int>(A, A)", "std::operator<", ("int",), 2),
        ("A::operator()(int, void (*)(int, int))", "A::operator()", None, 2),
        ("A::operator B::C() const", "A::operator B::C", None, ()),
        ("operator new[](unsigned long)", "operator new[]", None, 1),
        ("(anonymous namespace)::f()", "(anonymous namespace)::f", None, ()),
        ("int (__cdecl * __cdecl f(char))(int)", "f", None, ("char",)),
        ("public: __cdecl V<int>::~V<int>(void)", "V<int>::~V", None, ()),
        ("private: static struct A::B A::one", "A::one", None, None),
        ("vtable for a::B", "a::B", None, None),
        ("const a::B::`vftable'", "a::B", None, None),
    ],
)
def test_parts(text, qualified, arguments, parameters):
    signature = parse_signature(text)
    assert (signature.qualified_name, signature.template_arguments) == (qualified, arguments)
    assert (len(signature.parameters) if isinstance(parameters, int) else signature.parameters) == parameters


@pytest.mark.parametrize(
    ("text", "tidy"),
    [
        ("std::string::size() const", f"{OLD}::size() const"),
        ("a::f(std::string const&)", f"a::f({OLD} const&)"),
        ("std::string a::f<int>()", f"{OLD} a::f<int>()"),
        (
            "public:  int * __ptr64 __cdecl A::f(char * __ptr64) const __ptr64",
            "public: int * __cdecl A::f(char *) const",
        ),
        ("__declspec(dllimport) unsigned  int __cdecl f(unsigned  int)", "unsigned int __cdecl f(unsigned int)"),
    ],
)
def test_each_part_of_a_name_is_respelled(text, tidy):
    assert parse_signature(text) == parse_signature(tidy)


def test_a_thunk_is_not_taken_for_a_function_with_a_result():
    thunk = parse_signature("non-virtual thunk to a::B::f(int)")
    assert thunk == parse_signature("a::B::f(int)")._replace(special="non-virtual thunk")


@pytest.mark.parametrize(
    ("wanted", "existing", "aspects"),
    [
        (f"f({NEW})", "f(std::string)", {"string-abi"}),
        ("name()", "name[abi:cxx11]()", {"string-abi"}),
        (f"f({LIBCXX})", f"f({NEW})", {"stdlib", "string-abi"}),
        ("fmt::v9::f()", "fmt::v10::f()", {"versioned-name"}),
        ("f(unsigned long)", "f(unsigned long long)", {"integer-width"}),
        ("f(int)", "f(long)", {"parameters"}),
        ("f(long double)", "f(double)", {"parameters"}),
        ("A::f()", "A::f() const", {"qualifiers"}),
        ("f(long)", "long f<long>(long)", {"template-arguments", "result"}),
        ("at::Tensor::f()", "at::TensorBase::f()", {"scope"}),
        ("void __cdecl f(wchar_t *)", "void __cdecl f(unsigned short *)", {"wchar"}),
        ("void __cdecl f(class A)", "void __cdecl f(struct A)", {"class-key"}),
        ("void __cdecl f(void)", "void __stdcall f(void)", {"convention"}),
        ("a::f(a::B<3ul, true> const&, long long)", "int __cdecl a::f(class a::B<3, 1> const &, __int64)", {"scheme"}),
    ],
)
def test_differences(wanted, existing, aspects):
    assert compare(parse_signature(wanted), parse_signature(existing)).aspects == aspects


@pytest.mark.parametrize(
    ("name", "convention"),
    [("_add", None), ("_add@8", "__stdcall@8"), ("@add@8", "__fastcall@8"), ("add@@8", "__vectorcall@8")],
)
def test_decorated_c_names(name, convention):
    signature = parse_c_name(name, underscored=True)
    assert (signature.name, signature.convention) == ("add", convention)


def test_short_text():
    assert (
        short_text(f"f(std::vector<{NEW}, std::allocator<{NEW} > > const&)")
        == "f(std::vector<std::__cxx11::string> const&)"
    )


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("f(std::set<A<B<C>>, std::less<A<B<C>>>, std::allocator<A<B<C>>>>)", "f(std::set<A<B<C>>>)"),
        ("f(std::vector<void (*)(int), std::allocator<void (*)(int)>>)", "f(std::vector<void (*)(int)>)"),
        (f"f({LIBCXX})", "f(std::__1::string)"),
    ],
)
def test_short_text_drops_any_default_argument(text, short):
    assert short_text(text) == short


@pytest.mark.parametrize("moved", ["Tensor2", "Tensor_v2", "TensorImpl", "Tensor_base"])
def test_a_member_may_have_moved_to_a_class_with_a_suffix(moved):
    index = Namesakes((name, parse_signature(f"at::{name}::dim()")) for name in (moved, "TensorList"))
    assert [name for name, _ in index.near(parse_signature("at::Tensor::dim()"))] == [moved]


@pytest.mark.parametrize(
    ("text", "position"),
    [("<>", 1), ("<a<b>, c> >, d<e>", 8), ("<(a>b)>", 6), ("<&operator>>", -1), ("<a<b>", -1)],
)
def test_the_closing_angle_is_that_of_the_first_bracket(text, position):
    assert closing_angle(text) == position


PIECES = [
    "a",
    "B",
    "std",
    "::",
    "<",
    ">",
    "(",
    ")",
    ", ",
    " ",
    "*",
    "&",
    "operator",
    "const",
    "`",
    "'",
    "{lambda",
    "#1}",
    "[abi:x]",
    "~",
    "vtable for ",
    "__cdecl ",
    "[",
    "]",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_has_a_signature_that_equals_itself(text):
    signature = parse_signature(text)
    assert compare(signature, signature).aspects == set()
    assert canonical(text) == canonical(f" {text} ")
    fragments = [
        *exact_fragments(signature),
        *leading_fragments(signature),
        *telling_fragments(signature),
        *local_fragments(signature),
        *context_fragments(signature),
        *namesake_fragments(signature, both_schemes=True),
    ]
    assert all(isinstance(fragment, str) for fragment in fragments)


@pytest.mark.parametrize("brackets", ["<>", "()"])
def test_depth_does_not_recurse(brackets):
    text = "f(" + ("a" + brackets[0]) * 30_000 + brackets[1] * 30_000 + ")"
    assert parse_signature(text).name == "f"
    assert canonical(text) == text


@pytest.mark.parametrize(
    ("text", "fragments"),
    [
        ("at::Stub<void (*)(int), at::index_fill_stub_type>::AVX2", ["20index_fill_stub_type"]),
        ("io::Box<std::iostream>::size", ["4size"]),
        ("io::Box::size", ["3Box4size"]),
    ],
)
def test_an_instance_is_sought_by_its_rarest_name(text, fragments):
    assert telling_fragments(parse_signature(text)) == fragments


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("at::_ops::add::call(at::Tensor const&, long)", True),
        ("at::_ops::addImpl::call(int)", True),
        ("at::_ops::mul::call(at::Tensor const&)", False),
        ("at::_ops::add::redispatch(int)", False),
        ("public: static int __cdecl at::_ops::mul::call(int)", False),
        ("at::_ops::mul::call(int) const::cache", True),
        ("at::_ops::mul::operator()(int)", True),
        ("std::pair<int, at::mul::size(int)> at::_ops::add::call<int>()", True),
        ("", True),
    ],
)
def test_only_a_plain_function_of_another_name_or_scope_goes_unparsed(text, passes):
    assert text_filter([parse_signature("at::_ops::add::call(int)")])(text) is passes
