"""Long and right-to-left names in the terminal."""

from cistore.report.text import shortened

LONG = "In the last twelve months, how often have you %s, on a usual working day of the week?"


def test_statements_that_differ_in_the_middle_of_a_name_are_shown_whole(cli):
    walked, cycled = (f'"{LONG % verb}"' for verb in ("walked", "cycled"))
    cli(
        "add", "m", f"age _||_ {walked}", f"age _||_ {cycled} | {walked}", f"not: age _||_ {cycled}"
    )
    for command in ("show", "conflicts"):
        assert f"age _||_ {cycled} | {walked}" in cli(command, "m").out


def test_a_long_list_is_counted_unless_two_statements_would_look_the_same():
    names = ", ".join(f"v{i}" for i in range(30))
    first, second, third = f"a _||_ {names} | z", f"b _||_ {names}, x", f"b _||_ {names}, y"
    assert shortened([first, second, third]) == [
        "a _||_ v0, v1, v2, v3, v4, v5, v6, v7 and 22 more | z",
        second,
        third,
    ]
