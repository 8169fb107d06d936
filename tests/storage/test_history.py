"""The log, `undo`, and earlier versions."""

import gzip
import random
from contextlib import suppress
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from conftest import EXAMPLES, ROOT

import cistore
from cistore import InputError, StoreError

RELATIONS = [
    *("structures", "variables", "statements", "dependences", "arcs", "moral_edges", "cpt_rows"),
    *("csis", "smallest_leaves", "grouped_leaves", "ci_tests"),
]
NAMES, LETTERS = ["p", "q", "r"], ["a", "b", "c", "d", "e f"]


def contents(store, name=None):
    """Every public relation but the log, and the data. For one structure, without its name."""
    parts = [f"SELECT structure, '{own}', to_json(t) FROM {own} AS t" for own in RELATIONS]
    for summary in store.list():
        if summary.kind == "data":
            own = summary.structure
            parts += [f"SELECT '{own}', 'data', to_json(list(t)) FROM {own} AS t"]
            parts += [f"SELECT '{own}', 'raw', to_json(list(t)) FROM raw_data('{own}') AS t"]
    rows = [tuple(row.values()) for row in store.sql(" UNION ALL ".join(parts))]
    if name is None:
        return sorted(rows)
    return sorted(
        (of, row.replace(f'"structure":"{name}"', "")) for own, of, row in rows if own == name
    )


def small_frame(rng):
    a = [rng.random() for _ in range(120)]
    b = [value + rng.gauss(0, 0.1) > 0.5 for value in a]
    return pd.DataFrame({"a": a, "b": b, "c": rng.choices("xy", k=120), "id": [*range(60)] * 2})


def random_command(store, rng):
    name, other = rng.sample(NAMES, 2)
    x, y, z = (f'"{letter}"' for letter in rng.sample(LETTERS, 3))
    statement = (
        rng.choice(["", "stable: ", "not: "]) + f"{x} _||_ {y}" + rng.choice(["", f" | {z}"])
    )
    edge = f"{x} {rng.choice(['->', '->', '<->', '--'])} {y}"

    def remove_stored():
        rows = store.sql(f"SELECT statement FROM statements WHERE structure = '{name}' ORDER BY 1")
        store.remove(name, [row["statement"] for row in rows[:1]])

    def remove_arc():
        rows = store.sql(f"FROM arcs WHERE structure = '{name}' ORDER BY ALL")
        store.remove(name, [f'"{row["parent"]}" -> "{row["child"]}"' for row in rows[:1]])

    commands = [
        lambda: store.add(name, statement, f"{x} _||_ {y}, {z}", note=rng.choice([None, "x", "y"])),
        lambda: store.add(name, f"{statement} @ {rng.randint(1, 3)}"),
        lambda: store.add(name, edge),
        remove_stored,
        remove_arc,
        lambda: store.remove(name, variable=rng.choice(LETTERS)),
        lambda: store.prune(name, **rng.choice([{}, {"purge": True}, {"undo": True}])),
        lambda: store.load(
            EXAMPLES / rng.choice(["sensors.ci", "commute.bif"]), name, replace=True
        ),
        lambda: store.load(small_frame(rng), name, replace=True),
        lambda: store.analyze(small_frame(rng), name, replace=True),
        lambda: store.test(name, "a _||_ b | c", "b _||_ c", alpha=rng.random()),
        lambda: store.learn(name, **rng.choice([{"forbid": "a -> b"}, {"method": "exhaustive"}])),
        lambda: store.csi(name, tolerance=0.1, save=other, replace=True),
        lambda: store.rename(name, other),
        lambda: store.rename(name, variable={rng.choice(LETTERS): rng.choice([*LETTERS, "z"])}),
        lambda: store.copy(name, other),
        lambda: store.merge(name, other),
        lambda: store.drop(name),
    ]
    with suppress(InputError):
        rng.choice(commands)()


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(2))
def test_every_change_can_be_undone_and_every_version_copied(store, seed):
    rng, states, versions = random.Random(seed), [contents(store)], {}
    while len(states) < 18:
        last = store.history()[:1]
        random_command(store, rng)
        if store.history()[:1] == last:
            assert contents(store) == states[-1]
            continue
        states.append(contents(store))
        change = store.history()[0]
        versions[change.structure, change.change] = contents(store, change.structure)
        if rng.random() < 0.15:
            store.undo()
            states.pop()
            assert contents(store) == states[-1]
    assert store.check().problems == []
    for earlier in reversed(states[:-1]):
        store.undo()
        assert contents(store) == earlier
    with pytest.raises(InputError, match="no change to undo"):
        store.undo()
    for (name, change), version in rng.sample(sorted(versions.items()), 6):
        if version:
            store.copy(name, "old", at=change)
            assert contents(store, "old") == version
            store.drop("old")


def test_the_log_says_who_did_what_and_skips_what_changed_nothing(store, monkeypatch):
    monkeypatch.setenv("CISTORE_AUTHOR", "O'Neil")
    store.add("m", "a _||_ b", note="Doll 1954")
    store.add("m", "b _||_ a")
    store.load(EXAMPLES / "sensors.ci")
    store.load(EXAMPLES / "sensors.ci")
    store.undo("m")
    rows = store.sql(
        "SELECT change, structure, author, command, summary FROM change_log ORDER BY 1"
    )
    assert [tuple(row.values()) for row in rows] == [
        (1, "m", "O'Neil", "add", "added a _||_ b (Doll 1954)"),
        (2, "sensors", "O'Neil", "load", "loaded sensors.ci"),
        (3, "m", "O'Neil", "undo", "undid change 1: added a _||_ b (Doll 1954)"),
    ]


def test_a_structure_is_followed_through_its_names(store):
    store.add("a", "x _||_ y")
    store.rename("a", "b")
    store.add("a", "u _||_ v")
    with pytest.raises(InputError, match="name a is taken"):
        store.undo("b")
    store.drop("a")
    store.undo("b")
    assert store.undo("a").undone.change == 1
    assert [change.change for change in store.history("b")] == [6, 5, 2, 1]
    store.undo("a")
    assert list(store.show("a").states) == ["u", "v"]


def test_a_dropped_structure_does_not_come_back_over_another(store):
    store.add("a", "x _||_ y")
    store.add("b", "u _||_ v")
    store.rename("b", "c")
    store.drop("a")
    store.rename("c", "a")
    store.add("a", "u _||_ w")
    store.undo("a")
    store.copy("a", "first", at=1)
    assert list(store.show("first").states) == ["x", "y"]
    for at, message in ((99, "no change 99"), (4, "did not exist")):
        with pytest.raises(InputError, match=message):
            store.copy("first" if at == 4 else "a", "other", at=at)


def test_compact_erases_the_past_for_good_and_keeps_the_log(cli):
    frame = pd.DataFrame({"x": ["secret-state", "b"] * 50, "y": [*"cd"] * 50})
    with cistore.open("cistore.duckdb") as store:
        store.load(frame, "d")
        store.add("m", "a _||_ b")
        assert "until compact erases it" in cli("drop", "d").out
        assert b"secret-state" in Path("cistore.duckdb").read_bytes()
        log = store.history()
        store.compact()
        assert b"secret-state" not in Path("cistore.duckdb").read_bytes()
        assert store.history() == log
        for command in (store.undo, lambda: store.copy("d", "e", at=1)):
            with pytest.raises(InputError, match="erased by compact"):
                command()
        store.copy("m", "n", at=2)
        assert [path.name for path in Path().iterdir()] == ["cistore.duckdb"]


def old_store(write, version):
    packed = ROOT / f"tests/fixtures/format{version}.duckdb.gz"
    return write("old.duckdb", gzip.decompress(packed.read_bytes()))


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_store_is_only_read_when_copied_from_and_gets_a_line_for_each(
    store, write, version
):
    path = old_store(write, version)
    before = path.read_bytes()
    store.copy("commute", "theirs", from_store=path)
    assert path.read_bytes() == before
    old = cistore.open(path)
    assert sorted(change.structure for change in old.history()) == sorted(
        summary.structure for summary in old.list()
    )
    assert store.sql("FROM theirs") == old.sql("FROM commute")
    assert store.check().problems == []
    with pytest.raises(InputError, match="older than the log"):
        old.undo()


def test_a_colleagues_earlier_version_can_be_copied_and_a_newer_store_cannot(store):
    theirs = cistore.open("theirs.duckdb")
    theirs.add("m", "a _||_ b", note="first")
    theirs.drop("m")
    store.add("own", "x _||_ y")
    store.copy("m", "m", at=1, from_store="theirs.duckdb")
    assert store.sql("SELECT note, change FROM statements WHERE structure = 'm'") == [
        {"note": "first", "change": 2}
    ]
    with duckdb.connect("theirs.duckdb") as connection:
        connection.execute("UPDATE stored_format SET version = 99")
    for file, message in (("theirs.duckdb", "Upgrade cistore"), ("none.duckdb", "no store")):
        with pytest.raises(StoreError, match=message):
            store.copy("m", "n", from_store=file)
    assert len(store.history()) == 2


def test_an_older_data_set_keeps_the_name_of_a_newer_relation(write):
    path = old_store(write, 1)
    with duckdb.connect(path) as connection:
        connection.execute("ALTER TABLE commute RENAME TO change_log")
        for (table,) in connection.sql("SHOW TABLES").fetchall():
            if table.startswith("stored_") and table != "stored_format":
                sql = f"UPDATE {table} SET structure = 'change_log' WHERE structure = 'commute'"
                connection.execute(sql)
    store = cistore.open(path)
    assert ("late" in store.sql("FROM change_log").columns, store.check().problems) == (True, [])
    store.rename("change_log", "trips")
    assert store.sql("FROM change_log")[-1]["summary"] == "renamed change_log to trips"
