"""Which of several overloads is the nearest."""

import pytest

from symscope.names.distance import types_in
from symscope.names.namesakes import Namesakes
from symscope.names.parsing import parse_signature
from tests.names.test_signatures import NEW as STRING


@pytest.mark.parametrize(
    ("wanted", "nearer", "farther"),
    [
        ("f(Cat*)", "f(Cat*, int)", "f(Emu*)"),
        ("f(char const*, int)", "f(char const*, int, Error*)", "f(double, double)"),
        ("f(int)", "f(int, Options const&)", "f(char*)"),
        (f"f({STRING} const&)", "f(Path const&)", "f(int)"),
        ("f(char const*)", f"f({STRING} const&)", "f(int)"),
        ("f(std::vector<float> const&)", "f(std::span<float const>)", "f(int)"),
        ("f(b::Params*)", "f(b::Params const&)", "f(a::Params const&)"),
        ("f(Out&, long, long)", "f(long, long, Out&)", "f(Out&, long, Size)"),
        ("f(Grid&, Grid&, Size)", "f(Grid&, Grid&, Size const&)", "f(Grid&, Size)"),
        ("f(cat*)", "f(Handle<cat>)", "f(Handle<ant>)"),
        ("f(char*)", "f(char const*)", "f(bool const*)"),
        ("Row::Row(int)", "Row::Row(long)", "Row::Row(Row const&)"),
        ("f(List<long>, bool, bool)", "f(Optional<long>, bool, bool)", "f(List<Name>, Maybe<Scalar>, bool)"),
        ("f(Size, Name, Options)", "f(Size, Name, Type, Layout)", "f(Size, Type, Layout)"),
    ],
)
def test_the_nearest_overload(wanted, nearer, farther):
    index = Namesakes((text, parse_signature(text)) for text in (farther, nearer))
    assert [text for text, _ in index.nearest(parse_signature(wanted))] == [nearer, farther]


@pytest.mark.parametrize(
    ("text", "classes", "built_in"),
    [
        (f"f({STRING} const&, a::Grid<unsigned char, 3ul>)", {"string", "Grid"}, {"unsigned char", "3ul"}),
        ("void __cdecl f(unsigned __int64, void (__cdecl *)(enum a::kind))", {"kind"}, {"unsigned __int64", "void"}),
        ("f(std::vector<point, std::allocator<point> > const*)", {"vector", "point"}, set()),
    ],
)
def test_the_types_of_parameters(text, classes, built_in):
    types = types_in(parse_signature(text).parameters)
    assert (types.classes, {name for name in types.all - types.classes if "::" not in name}) == (classes, built_in)
