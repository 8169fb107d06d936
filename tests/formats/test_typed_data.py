"""Data frames, workbooks, and the files of statistics packages."""

import sys
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata

from cistore import InputError

LEVELS = ["low", "mid", "high"]


def columns_of(loaded):
    return {one.column: (one.scale, one.states) for one in loaded.columns}


@pytest.fixture
def frame():
    generator = np.random.default_rng(0)
    code, age = generator.integers(24, size=2_000), generator.integers(18, 80, 2_000)
    return pd.DataFrame(
        {
            "code": pd.Categorical(code),
            "raised": generator.random(2_000) < 0.2 + 0.3 * (code % 2),
            "level": pd.Categorical(generator.choice(LEVELS, 2_000), LEVELS, ordered=True),
            "band": pd.cut(age, [0, 30, 100]),
            "age": age,
            "size": generator.random(2_000),
        }
    )


def test_declared_categories_keep_their_levels(store, frame):
    found = columns_of(store.load(frame, "f"))
    assert found["code"] == ("categorical", tuple(map(str, range(24))))
    assert found["level"] == ("ordinal", tuple(LEVELS))
    assert found["band"] == ("ordinal", ("(0, 30]", "(30, 100]"))
    assert store.test("f", "code _||_ raised")[0].verdict == "dependent"
    assert [row["size"] for row in store.sql("FROM raw_data('f')")] == frame["size"].tolist()


def test_a_value_is_accepted_for_its_state(store, frame):
    store.analyze(frame, "f")
    first = store.show("f").states["age"][0]
    exact = store.infer("f", "band", given={"raised": "true", "age": first})
    assert store.infer("f", "band", given={"raised": True, "age": 29}).rows == exact.rows
    assert store.infer("f", "band", given=["raised=TRUE", "age=29"]).rows == exact.rows
    assert store.test("f", "code _||_ raised | age=29")[0].statement.context == (("age", first),)
    with pytest.raises(InputError, match="not a state of age"):
        store.infer("f", "band", given={"age": 200})


def test_columns_that_differ_in_case_are_named(store):
    with pytest.raises(InputError, match='"n1" and "N1"'):
        store.load(pd.DataFrame({"n1": [1, 2], "N1": [2, 1]}), "f")


def test_a_workbook(store):
    book = openpyxl.Workbook()
    rows = [["ab"[i % 2], i % 3, date(2024, 1, 1 + i % 2), i % 2 == 0] for i in range(12)]
    for row in (["Survey"], [], ["g", "n", "day", "ok"], *rows, ["Total", 12]):
        book.active.append(row)
    book.save("d.xlsx")
    assert len(store.load("d.xlsx").notes) == 2
    expected = [[*row[:3], str(row[3]).lower()] for row in rows]
    assert [list(row.values()) for row in store.sql("FROM raw_data('d')")] == expected
    book.create_sheet("Notes").append(["none"])
    book.save("e.xlsx")
    with pytest.raises(InputError, match=r"Sheet, Notes.*sheet="):
        store.load("e.xlsx")
    assert store.load("e.xlsx", sheet="Sheet").cases == 12


def test_a_merged_cell_fills_its_rows(store):
    book = openpyxl.Workbook()
    for row in (["g", "x"], ["a", "u"], [None, "v"], ["b", "u"], [None, "v"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save("d.xlsx")
    store.load("d.xlsx")
    assert [row["g"] for row in store.sql("FROM d")] == ["a", "a", "b", None]


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels(store, suffix):
    frame = pd.DataFrame({"level": [3, 1, 2, None] * 5, "agree": [1, 2, 3, 3] * 5})
    labels = {"level": dict(enumerate(LEVELS, 1)), "agree": {1: "never", 3: "always"}}
    getattr(pyreadstat, f"write_{suffix}")(frame, f"d.{suffix}", variable_value_labels=labels)
    assert columns_of(store.load(f"d.{suffix}")) == {
        "level": ("categorical", tuple(LEVELS)),
        "agree": ("ordinal", ("never", "2", "always")),
    }
    assert [row["level"] for row in store.sql("FROM d LIMIT 4")] == ["high", "low", "mid", None]


def test_r_factors(store):
    frame = pd.DataFrame({"level": pd.Categorical(LEVELS * 3, LEVELS), "x": [0.5, 1.5, 0.5] * 3})
    rdata.write_rds("d.rds", frame)
    rdata.write_rda("e.RData", {"survey": frame, "other": np.arange(3.0)})
    for file in ("d.rds", "e.RData"):
        assert columns_of(store.load(file))["level"] == ("categorical", tuple(LEVELS))


@pytest.mark.parametrize(
    ("file", "package"),
    [("d.xlsx", "python-calamine"), ("d.sav", "pyreadstat"), ("d.rds", "rdata")],
)
def test_a_broken_file_and_a_missing_library(store, write, monkeypatch, file, package):
    with pytest.raises(InputError, match="cannot be read as"):
        store.load(write(file, "nonsense"))
    monkeypatch.setitem(sys.modules, package.replace("-", "_"), None)
    with pytest.raises(InputError, match=f"pip install {package}"):
        store.load(file)
