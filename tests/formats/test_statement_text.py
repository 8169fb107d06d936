import gzip

import pytest

from cistore import InputError


def stored(store):
    return [row["statement"] for row in store.sql("SELECT statement FROM statements")]


@pytest.mark.parametrize(
    "text",
    [
        "a _||_ b, c | d",
        "c,b _||_ a|d  # a comment",
        "a_||_b,c,c|d",
        "(a ⟂ b, c | d)",
        "a ⊥ b, c | d",
        "a ⫫ {b, c} | d",
        "a _|_ b, c | d",
        r"a \perp b, c \mid d",
        r"a \perp\!\!\!\perp b, c \mid d",
        "I(a, {b, c} | d)",
        "I(b, c; a | d)",
        "I(a, bc|d)",
        '"a" _||_ “b”, c | d',
    ],
)
def test_every_notation_gives_the_canonical_statement(store, write, text):
    store.load(write("m.ci", f"variables: a, b, c, d\n{text}\n"))
    assert stored(store) == ["a _||_ b, c | d"]
    assert str(store.implies("m", text).statement) == "a _||_ b, c | d"


@pytest.mark.parametrize("text", ["a _||_ b", "a _||_ b |", "I(a, b | ∅)", "I(a, b)", "a ⟂ b | {}"])
def test_an_empty_conditioning_set(store, text):
    store.add("m", text)
    assert stored(store) == ["a _||_ b"]


def test_a_statement_is_stored_once_with_its_source(store, write):
    store.load(write("m.ci", "# notes\nv10 _||_ v2\n\nstable: v2 _||_ v10\nv2 _||_ v3\n"))
    added = store.add("m", "v3 _||_ v2", "v2 _||_ v4")
    assert (added.added, added.already_there, added.new_variables) == (1, 1, ("v4",))
    assert [
        tuple(row.values())
        for row in store.sql("SELECT statement, stable, source FROM statements ORDER BY source")
    ] == [
        ("v2 _||_ v10", True, "m.ci, line 4"),
        ("v2 _||_ v3", False, "m.ci, line 5"),
        ("v2 _||_ v4", False, "typed"),
    ]


def test_names_are_trimmed_and_in_nfc(store):
    store.add("m", '" cafe\u0301 " _||_ 天气', "caf\u00e9 _||_ 天气")
    assert stored(store) == ["café _||_ 天气"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("a _||_ b\na _||_\n", 2, "expected a name"),
        ("a _||_ b\nblood type _||_ a\n", 2, "double quotes"),
        ("a _||_ b\n\na _||_ b | a\n", 3, "must not overlap"),
        ("a ⟂ a, b\n", 1, "must not overlap"),
        ("variables: smoker, cough\nsmokr _||_ cough\n", 2, 'Did you mean "smoker"'),
        ("I(a, b|cd)\nI(c, d)\n", 1, "could be one variable, or c and d"),
        ("I(a, b, c | d)\n", 1, "exactly two sides"),
        ("not: a _||_ b | c=1\n", 1, "cannot fix a state"),
        ('a _||_ "b\n', 1, "expected a name"),
    ],
)
def test_a_bad_file_names_its_line_and_loads_nothing(store, write, text, line, message):
    with pytest.raises(InputError, match=rf"m\.ci, line {line}: .*{message}"):
        store.load(write("m.ci", text))
    assert store.list() == []


def test_a_long_name_in_the_papers_notation_is_one_variable(store):
    store.add("m", "I(age, sex | town)")
    assert stored(store) == ["age _||_ sex | town"]


CLEAN = 'variables: Größe, "blood type", c\nstable: Größe _||_ "blood type" | c\n'


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("m.ci", CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), {}),
        ("m.ci", CLEAN.replace("\n", "\r").encode(), {}),
        ("m.txt", CLEAN.replace(" _", "\u00a0_").replace("\n", " \t\n\n").rstrip().encode(), {}),
        ("m.ci", CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        ("m.txt", CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        ("m.ci.gz", gzip.compress(CLEAN.encode(), mtime=0), {}),
    ],
)
def test_a_file_as_people_save_it(store, write, name, content, options):
    store.load(write(name, content), **options)
    assert stored(store) == ['"blood type" _||_ Größe | c']


@pytest.mark.parametrize("name", ["m.ci", "m.txt", "m.csv", "m.bif", "m.dot"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_text_that_is_not_utf8_names_the_option(store, write, name, encoding):
    with pytest.raises(InputError, match="encoding="):
        store.load(write(name, CLEAN.encode(encoding)))
