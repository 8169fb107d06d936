import pytest
from conftest import EXAMPLES

from cistore.errors import InputError

TEXT = """variables: a, b, c, "d e"
states: c = x, y, "z, 1"
a _||_ b | "d e", c=x  @ 2  # why
a _||_ c | c not in {y}
stable: b _||_ "d e" | c in {x, "z, 1"}
"""


def stated(store, name="s"):
    rows = store.sql(f"FROM stated_csis WHERE structure = '{name}' ORDER BY statement")
    return [row["statement"] for row in rows]


@pytest.fixture
def loaded(store, write):
    store.load(write("s.ci", TEXT))
    return store


def test_they_are_queried_with_their_parts(loaded):
    first = loaded.sql("FROM stated_csis ORDER BY statement")[0]
    assert first == {
        "structure": "s",
        "statement": 'a _||_ b | "d e", c=x',
        "a": ["a"],
        "b": ["b"],
        "given": ["d e"],
        "context": {"c": "x"},
        "source": "s.ci, line 3",
        "note": "why",
        "change": 1,
    }
    assert loaded.show("s").summary.stated_csis == len(loaded.show("s").statements) == 3
    assert len(loaded.query("mentions", structure="s", variable="c")) == 3
    assert not loaded.check().problems


@pytest.mark.parametrize("file", ["out.ci", "out.csv", "out.parquet"])
def test_an_export_loads_again(loaded, tmp_path, file):
    loaded.export("s", file)
    loaded.load(file, "again", kind="statements")
    assert stated(loaded, "again") == stated(loaded)
    if file == "out.ci":
        assert (tmp_path / file).read_text() == TEXT


def test_they_are_removed_in_any_spelling_and_come_back_with_undo(loaded):
    before = stated(loaded)
    assert loaded.add("s", 'b _||_ a | c=x, "d e"').already_there == 1
    assert loaded.add("s", "stable: a _||_ c | c not in {y}").made_stable == 1
    removed = loaded.remove("s", '"d e" _||_ b | c in {"z, 1", x}', 'states: c = x, y, "z, 1"')
    assert (removed.removed, loaded.show("s").states["c"]) == (1, ())
    loaded.undo()
    loaded.undo()
    assert (stated(loaded), len(loaded.show("s").states["c"])) == (before, 3)


def test_they_follow_a_rename_a_copy_a_merge_and_a_query(loaded):
    loaded.rename("s", variable={"c": "k", "a": "z"})
    expected = ['b _||_ z | "d e", k=x', "k _||_ z | k not in {y}"]
    assert stated(loaded)[:2] == expected
    loaded.copy("s", "copied")
    loaded.merge("merged", "s")
    loaded.add("queried", sql="FROM stated_csis WHERE structure = 's'")
    assert all(stated(loaded, own) == stated(loaded) for own in ("copied", "merged", "queried"))
    assert loaded.show("merged").states["k"] == ("x", "y", "z, 1")


@pytest.mark.parametrize(
    "typed, message",
    [
        ("a _||_ b | c=w", "not a state of c"),
        ("states: c = x, y", "would not have the state"),
        ("states: a = one", "at least two"),
        ("states: a = 1, 1", "twice"),
        ("states: a, b", "one variable and all its states"),
        ("a _||_ b | k!=1", "is not understood"),
        ("a _||_ b | k==1", "is not understood"),
        ("a _||_ b | k=*", "is not understood"),
    ],
)
def test_states_must_fit(loaded, typed, message):
    with pytest.raises(InputError, match=message):
        loaded.add("s", typed)
    assert len(loaded.history()) == 1


def test_what_would_lose_or_ignore_them_is_refused_or_says_so(loaded):
    with pytest.raises(InputError, match="a statement names c"):
        loaded.remove("s", variable=["c"])
    with pytest.raises(InputError, match="cannot be drawn"):
        loaded.sample("s", "rows.csv")
    loaded.add("other", "states: c = x, y", "a _||_ b")
    with pytest.raises(InputError, match="Make them agree"):
        loaded.merge("both", "s", "other")
    loaded.load(EXAMPLES / "greenhouse.csv", "n")
    with pytest.raises(InputError, match="has its states from the CPTs"):
        loaded.add("n", "states: sun = a, b")
    for result in (loaded.prune("s"), loaded.conflicts("s")):
        assert any("CSIs" in note and "left out" in note for note in result.notes)


def test_a_graph_keeps_them_through_an_edit(store):
    store.add("s", "c, x -> y", "y _||_ x | c=0", "y _||_ x | c=1", "states: c = 0, 1")
    store.add("s", "y -> w")
    assert store.implies("s", "w _||_ x | c").answer == "implied"


def test_stated_csis_are_tested_and_pool_their_rows(store, write):
    counts = {("a", 0): (30, 10), ("a", 1): (10, 10), ("b", 0): (90, 10), ("b", 1): (10, 90)}
    rows = [f"{c},{x},{y}" for (c, x), ns in counts.items() for y in (0, 1) for _ in range(ns[y])]
    store.load(write("d.csv", "\n".join(["c,x,y", *rows])), independent_rows=True)
    store.add("g", "c, x -> y", "y _||_ x | c=a", "y _||_ c | x=9")
    tests = store.test("d", against="g")
    assert {str(test.statement): test.rows for test in tests}["x _||_ y | c=a"] == 60
    assert "y | x=9" in tests.notes[0]
    assert "y | x=9" in store.learn("d", graph="g").notes[1]
    fitted = [store.infer("d", "y", given={"c": "a", "x": x}).rows[0].probability for x in (0, 1)]
    assert fitted == pytest.approx([40 / 60] * 2, abs=0.01) and fitted[0] == pytest.approx(
        fitted[1]
    )
    store.add("g", "y _||_ x | c=b")
    assert any("rejects this one" in note for note in store.learn("d", graph="g").notes)


def test_a_tested_csi_keeps_its_spelling_and_undeclared_states_are_named(store, write):
    rows = [f"{c},{i % 2},{i // 2 % 2}" for c in "abc" for i in range(40)]
    store.load(write("d.csv", "\n".join(["c,x,y", *rows])), independent_rows=True)
    store.add("s", "x _||_ y | c not in {a}")
    store.test("d", against="s")
    assert len(store.sql("FROM stated_csis JOIN ci_tests USING (a, b, given, context)")) == 1
    store.add("s", "states: c = a, b")
    tests = store.test("d", against="s")
    assert (tests[0].rows, "c has states that s does not declare: c" in tests.notes[0]) == (
        40,
        True,
    )


def test_conflicts_does_not_call_consistent_what_it_left_out(store):
    store.add("s", "a _||_ b | c=1", "a _||_ b | c=2", "states: c = 1, 2", "not: a _||_ b | c")
    assert store.conflicts("s").answer == "unknown"
