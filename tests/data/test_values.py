"""Numbers and dates are kept, however they are spelled."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

import pytest

from cistore import InputError

RANDOM = random.Random(0)
AMOUNTS = [round(RANDOM.uniform(100, 90_000), 2) for _ in range(400)]
DAYS = [date(2023, 1, 1) + timedelta(RANDOM.randrange(700)) for _ in range(400)]


@pytest.fixture(params=["whole", "first rows"], autouse=True)
def _both_ways_of_scanning(request, monkeypatch):
    if request.param == "first rows":
        monkeypatch.setattr("cistore.data.reading.scanning._FIRST_CELLS", 0)


@pytest.fixture
def load(store):
    def load(cells, delimiter=",", **options):
        with Path("d.csv").open("w", newline="", encoding="utf-8") as file:
            rows = [("x", "y"), *((cell, "ab"[i % 2]) for i, cell in enumerate(cells))]
            csv.writer(file, delimiter=delimiter).writerows(rows)
        column = store.load("d.csv", replace=True, **options).columns[0]
        return column, [row.get("x") for row in store.sql("FROM raw_data('d')")]

    return load


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("spell", "delimiter"),
    [
        ("{:,.2f}".format, ","),
        ("{:.6E}".format, ","),
        ("${:,.2f}".format, ","),
        (lambda x: european(f"{x:.2f}"), ";"),
        (lambda x: european(f"{x:,.2f}"), ";"),
        (lambda x: european(f"{x:,.2f}").replace(".", "\xa0"), "\t"),
        (lambda x: f"{x:,.2f}".replace(",", "'"), ";"),
    ],
)
def test_spellings_of_numbers(load, spell, delimiter):
    clean = load(AMOUNTS)
    assert (clean[0].scale, clean[1]) == ("continuous", AMOUNTS)
    assert load(map(spell, AMOUNTS), delimiter) == clean


def test_a_decimal_comma_in_a_state(load):
    column, values = load(["2500,0", "12,5", "0,5"] * 200, ";")
    assert (column.states, column.scale) == (("0.5", "12.5", "2500.0"), "ordinal")
    assert values[:3] == [2500, 12.5, 0.5]


def test_thousands_or_decimals(load):
    whole = [round(amount) % 3_000 for amount in AMOUNTS]
    grouped = [f"{number:,}" for number in whole]
    assert load(grouped)[1] == load(grouped, ";")[1] == whole
    with pytest.raises(InputError, match='decimal="comma"'):
        load(map(european, grouped), ";")
    assert load(map(european, grouped), ";", decimal="comma")[1] == whole
    with pytest.raises(InputError, match="decimals or thousands"):
        load(["1,234", "2,500"] * 9, ";")


@pytest.mark.parametrize("gap", ["NULL", "n/a", ".", "#VALUE!", "-99"])
def test_a_late_gap_among_numbers(load, gap):
    column, values = load([*AMOUNTS, gap], missing=["-99"] if gap == "-99" else None)
    assert (values, column.missing, gap in column.note) == ([*AMOUNTS, None], 1, True)


def test_what_turns_up_after_the_first_rows(load):
    assert load(["a", "b"] * 200 + ["c"])[0].states == ("a", "b", "c")
    assert load([*AMOUNTS, "1,234.5"])[1] == [*AMOUNTS, 1234.5]


def test_marks_among_words(load):
    cells = ["None", ".", "null", "NULL", "#N/A"] * 80
    assert load(cells)[0].states == (".", "None", "null")
    assert load(cells, missing=["."], exact_states=True)[0].states == (
        "#N/A",
        "None",
        "NULL",
        "null",
    )


@pytest.mark.parametrize(
    "pattern", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%m/%d/%y"]
)
def test_spellings_of_dates(load, pattern):
    clean = load(DAYS)
    assert (clean[0].scale, clean[1]) == ("continuous", DAYS)
    assert load(day.strftime(pattern) for day in DAYS) == clean


def test_day_against_month(load):
    cells = ["01/02/2024", "03/04/2024"] * 9
    with pytest.raises(InputError, match="day or the month first"):
        load(cells)
    assert load(cells, dates="day-first")[0].states == ("2024-02-01", "2024-04-03")
    assert load(cells, scale={"x": "categorical"})[0].states == ("01/02/2024", "03/04/2024")


def test_a_filter_sees_dates_and_numbers(load):
    assert load(DAYS, where="x >= '2024-01-01'")[1] == [day for day in DAYS if day.year == 2024]
    assert load(AMOUNTS, where="x < 9000")[1] == [x for x in AMOUNTS if x < 9000]


def test_whole_numbers_that_never_tie_are_identifiers(load):
    numbers = random.Random(1).sample(range(4_000), 400)
    assert "identifier" in load(numbers)[0].note
    assert load([number // 2 for number in numbers])[0].scale == "continuous"
    assert load(random.Random(1).sample(range(10**6), 400))[0].scale == "continuous"


@pytest.mark.parametrize(
    ("name", "values", "scale"),
    [
        *(
            (name, 40, "categorical")
            for name in ("zip", "Stratum", "site_no", "job code", "sicCode")
        ),
        *((name, 40, "continuous") for name in ("age", "lines_of_code", "linesOfCode", "website")),
        ("zip", 200, "continuous"),
    ],
)
def test_numbers_that_are_named_as_labels_are_categories(store, name, values, scale):
    codes = random.Random(0).choices(range(100, 100 + values), k=400)
    rows = [f"{code},{'ab'[row % 2]}" for row, code in enumerate(codes)]
    Path("d.csv").write_text("\n".join([f"{name},y", *rows]))
    assert store.load("d.csv").columns[0].scale == scale
    kept = store.load("d.csv", replace=True, scale={name: "continuous"})
    assert len(kept.columns[0].states) == 4


def test_a_chosen_scale(store, load):
    codes = random.Random(0).choices(range(24), k=400)
    assert len(load(codes)[0].states) == 4
    assert len(load(codes, scale={"x": "categorical"})[0].states) == 24
    column, _ = load(["low", "high", "mid"] * 9, scale={"x": "low<mid<high"})
    assert column.states == ("low", "mid", "high")
    assert store.sql("SELECT scale FROM variables WHERE variable = 'x'") == [{"scale": "ordinal"}]
    with pytest.raises(InputError, match="should hold numbers"):
        load(["low", "high"] * 9, scale={"x": "continuous"})


def test_other_numbers_in_the_same_bins_are_other_data(store, load):
    load(AMOUNTS)
    Path("d.csv").write_text(Path("d.csv").read_text().replace(str(AMOUNTS[3]), f"{AMOUNTS[3]}1"))
    with pytest.raises(InputError, match="replace=True"):
        store.load("d.csv")


@pytest.mark.parametrize(
    ("file", "variables"), [("faults/r-write-table.tsv", 6), ("faults/null-marker.csv", 3)]
)
def test_files_of_other_programs(store, shared, file, variables):
    assert len(store.load(shared / file).variables) == variables
    assert store.sql("FROM variables WHERE list_contains(states, 'NULL')") == []
