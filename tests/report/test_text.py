"""Long and right-to-left names in the terminal and in pictures."""

import sys
from pathlib import Path

from conftest import EXAMPLES

from cistore.report.text import shortened

LONG = "In the last twelve months, how often have you %s, on a usual working day of the week?"
AGE, SEX, INCOME = "גיל", "מין", "دخل"
MARK = "\u200e"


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


def test_a_terminal_gets_marks_around_right_to_left_names_and_takes_them_back(cli, monkeypatch):
    stored = f"{AGE} _||_ {SEX} | {INCOME}"
    shown = f"{MARK}{AGE}{MARK} _||_ {MARK}{SEX}{MARK} | {MARK}{INCOME}{MARK}"
    cli("add", "m", stored)
    assert stored in cli("show", "m").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert shown in cli("show", "m").out
    assert cli("implies", "m", shown).status == 0


def test_a_picture_wraps_a_long_name_and_keeps_the_order_of_a_context(store, write):
    network = (EXAMPLES / "commute.bif").read_text().replace("mode", AGE).replace("bike", SEX)
    store.load(write("m.bif", network))
    store.rename("m", variable={"late": LONG})
    store.export("m", "m.svg")
    picture = Path("m.svg").read_text("utf-8")
    assert f"{MARK}{AGE}{MARK}={MARK}{SEX}{MARK}" in picture
    assert ">In the last twelve months,<" in picture
