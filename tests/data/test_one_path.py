"""A messy file gives the same variables, states and counts wherever it is counted, or is refused
at `load` with the cause. Those that need a server run with `-m servers`."""

import csv
import random
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from itertools import combinations
from pathlib import Path

import pyarrow
import pytest
import servers

from cistore import InputError
from cistore.data.coding.states import state_for

ROWS, HEADER = 1_200, ["city", "smoker", "x"]
START = datetime(2024, 1, 1, tzinfo=UTC)


def amount(rng):
    return round(rng.lognormvariate(7, 1), 2)


def moment(rng):
    return START + timedelta(minutes=rng.randrange(500_000))


def rarely(text, usual):
    """One row in 300, so that a sample of 200 rows may well lack it."""
    return lambda rng: text if rng.random() < 1 / 300 else usual(rng)


def sometimes(text, usual):
    return lambda rng: text if rng.random() < 0.05 else usual(rng)


def word(*words):
    return lambda rng: rng.choice(words)


def totals(label):
    return lambda rows: [[label, "", f"{sum(float(row[2]) for row in rows):.2f}"]]


# For each file: its third column, any rows that follow, and the words of any refusal.
FILES = {
    "plain numbers": (amount,),
    "numbers with spaces": (lambda rng: f" {amount(rng)} ",),
    "exponents": (lambda rng: f"{amount(rng):E}",),
    "a dot for a gap": (sometimes(".", amount),),
    "a rare mark of a gap": (rarely("#DIV/0!", amount),),
    "a code for a gap": (sometimes(-999, amount),),
    "decimal commas": (lambda rng: f"{amount(rng):.2f}".replace(".", ","),),
    "points for thousands": (lambda rng: f"{rng.randrange(10**7):,}".replace(",", "."),),
    "money": (lambda rng: f"${amount(rng):,.2f}",),
    "percentages": (lambda rng: f"{rng.randrange(1_000) / 10}%",),
    "dates": (sometimes("NA", lambda rng: moment(rng).date()),),
    "day first": (lambda rng: f"{moment(rng):%d/%m/%Y}",),
    "times in Z": (lambda rng: f"{moment(rng):%Y-%m-%dT%H:%M:%SZ}",),
    "times to the minute": (lambda rng: f"{moment(rng):%Y-%m-%dT%H:%MZ}",),
    "times with offsets": (
        lambda rng: (
            (START + timedelta(minutes=rng.randrange(900)))
            .astimezone(timezone(timedelta(hours=rng.choice([-8, 0, 5.5]))))
            .isoformat()
        ),
    ),
    "ratings with and without a point": (word("1", "2", "3", "3", "3", "3", "3.0", "4"),),
    "a rare state": (rarely("other", word("left", "right")),),
    "a rare second state": (rarely("yes", word("no")),),
    "two spellings": (rarely("YES", word("yes", "no")),),
    "a state named Total": (word("Total", "Partial"),),
    "quotes and signs": (word("it's", 'a "b"', "\\d ${x} {y}", "%s", "天"),),
    "blank rows": (amount, lambda rows: [["", "", ""]] * 3),
    "near twins": (rarely("Left", word("left", "right")), None, 'both "Left" and "left"'),
    "a stray word": (rarely("unknown", amount), None, '"unknown"'),
    "infinity": (rarely("Infinity", amount), None, '"Infinity"'),
    "the header again": (amount, lambda rows: [["city", "smoker", "x"], *rows[:5]], "headings"),
    "a row of totals": (amount, totals("Total"), "totals"),
}


@pytest.fixture(
    params=["files", *(pytest.param(n, marks=pytest.mark.servers) for n in ("postgres", "spark"))]
)
def in_place(request):
    """The arguments by which `load` finds the rows of d.csv where they are counted."""

    def arguments():
        if request.param == "files":
            return {"file": "d.csv", "in_place": True}
        if request.param == "postgres":
            address, types = request.getfixturevalue("postgres"), dict.fromkeys(HEADER, "text")
            servers.copy_to_postgres(address, "messy", Path("d.csv"), types)
            return {"file": address, "table": "messy"}
        session, _ = request.getfixturevalue("spark")
        with Path("d.csv").open(newline="", encoding="utf-8") as file:
            rows = [[cell or None for cell in row] for row in csv.reader(file)][1:]
        frame = session.createDataFrame(
            pyarrow.table(dict(zip(HEADER, zip(*rows, strict=True), strict=True)))
        )
        return {"file": frame}

    return arguments


def counts_of(store, name):
    source = store._open(name).data.source()
    pairs = list(combinations(source.states, 2))
    source.prepare(pairs)
    return {pair: source.table(pair).tolist() for pair in pairs}


@pytest.mark.parametrize("name", FILES)
def test_a_messy_file_is_counted_as_its_copy_is(store, in_place, monkeypatch, name):
    cell, more, refusal = (*FILES[name], None, None)[:3]
    rng = random.Random(name)
    rows = [[rng.choice(["Oslo", "Rome"]), rng.choice("yn"), str(cell(rng))] for _ in range(ROWS)]
    with Path("d.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADER, *rows, *(more(rows) if more else [])])
    source = in_place()
    for sample_rows in (2 * ROWS, 200):
        monkeypatch.setattr("cistore.data.counting.drawing.SAMPLE_ROWS", sample_rows)
        if refusal:
            with pytest.raises(InputError, match=refusal):
                store.load(name="there", replace=True, **source)
            continue
        here, there = (
            store.load("d.csv", "copy", replace=True),
            store.load(name="there", replace=True, **source),
        )
        assert there.variables == here.variables == HEADER
        if sample_rows > ROWS or "bins" not in here.columns[2].note:
            assert store.show("there").states == store.show("copy").states
            assert counts_of(store, "there") == counts_of(store, "copy")
        else:
            # The bins are those of the sample, so the copy's values are counted in them.
            states = store.show("there").states["x"]
            values = [row["x"] for row in store.sql("FROM raw_data('copy') WHERE x IS NOT NULL")]
            expected = Counter(state_for("x", value, states) for value in values)
            counted = store._open("there").data.source().table(["x"])
            assert counted.tolist() == [expected[state] for state in states]


def test_too_many_values_that_an_engine_cannot_parse_are_refused(store, write, monkeypatch):
    monkeypatch.setattr("cistore.data.counting.first_look.MOST_LISTED", 50)
    write("d.csv", "a;x\n" + "".join(f"{i % 2};{i},5\n" for i in range(200)))
    with pytest.raises(InputError, match=r'column x has over 50 values such as "\d+,5"'):
        store.load("d.csv", in_place=True)


def test_totals_under_a_label_in_any_language_are_refused(store, write):
    rows = "".join(f"{'ab'[i % 2]},{i * 1.5}\n" for i in range(40))
    write("d.csv", f"ort,betrag\n{rows}Gesamt,{1.5 * 780}\n")
    assert store.load("d.csv").summary.data_rows == 40
    with pytest.raises(InputError, match="row of totals"):
        store.load("d.csv", "there", in_place=True)
