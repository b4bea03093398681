import symscope
from symscope.model.listing import Changes, Export
from symscope.render.diff_text import change_lines
from symscope.render.lines import Layout


def test_a_function_is_listed_before_the_statics_of_an_inline_one():
    names = ("?$TSS0@?1??cache@@YAHXZ@4HA", "?hits@?1??cache@@YAHXZ@4HA", "?open@@YAHXZ")
    removed = tuple(Export(name, symscope.demangle(name)) for name in names)
    changes = Changes("old.dll", "new.dll", removed, (), (), 0, None, None)
    text = "\n".join(line.text for line in change_lines(changes, Layout(False, 100, False), verbose=False))
    assert text.split("Removed\n")[1].splitlines()[0] == "  - int open(void)"


def test_a_long_list_has_each_name_once_and_in_order():
    names = [f"f{number}" for number in range(1001)]
    changes = Changes("old.so", "new.so", (), tuple(Export(name, name) for name in names), (), 0, None, None)
    text = "\n".join(line.text for line in change_lines(changes, Layout(True, 100, False), verbose=False))
    assert text.split("Added\n")[1].splitlines() == [f"  + {name}" for name in names]


def test_the_names_of_a_constructor_are_shown_and_counted_once():
    names = [f"_ZN4Key{number}C{variant}Ev" for number in range(7) for variant in (1, 2)]
    changes = Changes("old.so", "new.so", tuple(Export(one, symscope.demangle(one)) for one in names), (), (), 0)
    lines = "\n".join(line.text for line in change_lines(changes, Layout(), verbose=False)).splitlines()
    assert ": 7 removed" in lines[0]
    assert lines[3:] == [*(f"  - Key{number}::Key{number}()" for number in range(5)), "  and 2 more: -v shows all"]
