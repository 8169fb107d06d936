"""Files that declare what their columns mean, and ordinary files that were once misread."""

import gzip
import lzma
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from rdata.conversion import convert_python_to_r_data, convert_python_to_r_object
from rdata.conversion.to_r import build_r_list

from cistore import InputError, LimitError

GROUP = np.arange(120) % 2


def scales(store, name):
    rows = store.sql(f"FROM variables WHERE structure = '{name}'")
    return {row["variable"]: (row["scale"], row["states"]) for row in rows}


def values(store, name, column="v"):
    return [row[column] for row in store.sql(f"FROM raw_data('{name}')")]


@pytest.mark.parametrize("in_place", [False, True])
def test_parquet_keeps_the_levels_and_the_index_of_pandas(store, in_place):
    part = pd.DataFrame(
        {
            "size": pd.Categorical(["mid", "low", "high"], ["low", "mid", "high"], ordered=True),
            "mode": pd.Categorical(["car", "bus", "car"], ["car", "bus", "tram"]),
            "code": pd.Categorical([30, 4, 100]),
        }
    )
    pd.concat([part] * 20).to_parquet("d.parquet")
    assert "index" in store.load("d.parquet", in_place=in_place).columns[-1].note
    assert scales(store, "d") == {
        "size": ("ordinal", ["low", "mid", "high"]),
        "mode": ("categorical", ["car", "bus", "tram"]),
        "code": ("categorical", ["4", "30", "100"]),
    }


def test_a_declared_level_that_no_row_has_is_a_state(store):
    mode = pd.Categorical(np.array(["car", "bus"])[GROUP], ["car", "bus", "tram"])
    store.analyze(pd.DataFrame({"mode": mode, "v": np.arange(120) % 3}), "d", where="v < 2")
    assert store.show("d").states["mode"] == ("car", "bus", "tram")
    assert store.test("d", "mode _||_ v")[0].df == 1


def test_spss_has_its_labels_as_levels_and_its_own_missing_values(store):
    labels = {"v": {1: "agree", 2: "disagree", 3: "unsure", 9: "refused"}}
    frame = pd.DataFrame({"group": GROUP * 1.0, "v": [1.0, 2.0, 2.0, 9.0] * 30})
    pyreadstat.write_sav(frame, "d.sav", variable_value_labels=labels, missing_ranges={"v": [9]})
    column = store.load("d.sav").columns[1]
    assert (column.states, column.missing) == (("agree", "disagree", "unsure"), 30)


def r_vector(storage, **attributes):
    vector = storage if hasattr(storage, "info") else convert_python_to_r_object(storage)
    pairs = [
        (
            rdata.conversion.ConverterFromPythonToR().convert_to_r_sym(
                key.replace("klass", "class")
            ),
            r_vector(value),
        )
        for key, value in attributes.items()
    ]
    if pairs:
        vector.attributes, vector.info.attributes = build_r_list(pairs), True
        vector.info.object = "klass" in attributes
    return vector


def write_rds(vector):
    data = convert_python_to_r_data(
        pd.DataFrame({"group": GROUP.astype(np.int32), "v": GROUP * 1.0})
    )
    data.object.value[1] = vector
    rdata.unparser.unparse_file("d.rds", data)
    return "d.rds"


def texts(*words):
    return np.array(words)


def test_rs_whole_dates_have_their_gaps(store):
    days = np.ma.masked_array(19_000 + np.arange(120, dtype=np.int32), np.arange(120) < 30)
    store.load(write_rds(r_vector(days, klass=texts("IDate", "Date"))))
    assert [*map(str, values(store, "d")[29:31])] == ["None", "2022-02-07"]


def test_rs_integer64_is_whole_numbers(store):
    numbers = np.append(np.arange(119) % 7 - 3, np.iinfo(np.int64).min)
    store.load(write_rds(r_vector(numbers.view(float), klass=texts("integer64"))))
    assert values(store, "d") == [*numbers[:-1], None]


def test_havens_labels_are_states_and_its_missing_codes_are_missing(store):
    labels = r_vector(np.array([1.0, 2.0, 9.0]), names=texts("yes", "no", "refused"))
    classes = texts("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
    codes = np.array([1.0, 2.0, 9.0] * 40)
    store.load(write_rds(r_vector(codes, labels=labels, na_values=np.array([9.0]), klass=classes)))
    assert values(store, "d")[:3] == ["yes", "no", None]


def test_havens_labels_of_text_are_states(store):
    labels = r_vector(texts("m", "f"), names=texts("male", "female"))
    vector = r_vector(texts("m", "f")[GROUP], labels=labels, klass=texts("haven_labelled"))
    store.load(write_rds(vector))
    assert values(store, "d")[:2] == ["male", "female"]


def test_a_scaled_column_and_a_level_of_na_load(store):
    store.load(write_rds(r_vector(np.linspace(-1, 1, 120)[:, None])), "scaled")
    assert values(store, "scaled")[0] == -1
    levels = np.array(["u", "v", None], object)
    codes = np.arange(120, dtype=np.int32) % 3 + 1
    store.load(write_rds(r_vector(codes, levels=levels, klass=texts("factor"))), "factor")
    assert values(store, "factor")[:3] == ["u", "v", None]


def test_rs_files_may_be_packed_with_xz(store):
    rdata.write_rda("plain.rda", {"d": pd.DataFrame({"a": GROUP * 1.0, "v": np.arange(120.0) % 3})})
    Path("d.rda").write_bytes(lzma.compress(gzip.decompress(Path("plain.rda").read_bytes())))
    assert store.load("d.rda").variables == ["a", "v"]


@pytest.mark.parametrize(
    ("usual", "odd", "missing"),
    [
        (range(15, 70), [-9] * 3, 3),
        (range(0, 90_000, 1_000), [-9, -9, -8], 3),
        (range(1, 6), [99, 99, 98], 3),
        (range(40, 180), [999] * 2, 2),
        (np.linspace(-3, 3, 90), [-99.9] * 2, 2),
        (range(40, 180), [999], 0),
        (range(18, 91), [99] * 5, 0),
        (range(101), [99] * 5, 0),
        (range(-9, 10), [-9] * 5, 0),
        (range(1, 4), [-3] * 5, 0),
        ([17, 42], [99] * 2, 0),
        ([0, 9], [-9] * 2, 0),
        (range(1, 6), [-9, -8, -8, -1], 4),
        (range(1, 6), [-9, -7, -5, -5], 4),
        (list(range(18, 80)) * 40, [999], 1),
        (list(range(60)) * 40, [99], 0),
        (range(2), [-7] * 2, 2),
        (range(99, 500, 100), [999] * 5, 0),
        (range(15, 70), [-17] * 3, 0),
    ],
)
def test_a_usual_code_that_repeats_far_outside_its_column_is_missing(store, usual, odd, missing):
    numbers = [*usual, *usual, *odd]
    frame = pd.DataFrame({"v": numbers, "group": np.arange(len(numbers)) % 2})
    column = store.load(frame, "d").columns[0]
    assert (column.missing, "read as missing" in column.note) == (missing, missing > 0)
    assert store.load(frame, "kept", missing=["NA"]).columns[0].missing == 0


@pytest.mark.parametrize(("rows", "digits"), [(60, 4), (2_000, 5), (200_000, 5)])
def test_bins_have_round_ends_that_tell_the_truth(store, rows, digits):
    numbers = np.random.default_rng(0).normal(26, 4, rows)
    store.load(pd.DataFrame({"v": numbers}), "d")
    for state, count in map(dict.values, store.sql("SELECT v, count(*) FROM d GROUP BY v")):
        low, high = state[1:-1].split(", ")
        assert max(len(end.replace(".", "")) for end in (low, high)) <= digits
        assert count == ((numbers > float(low)) & (numbers <= float(high))).sum()
        assert count == pytest.approx(rows / 4, abs=rows // 2_500)


def test_two_rows_of_headings_are_named(store):
    book = openpyxl.Workbook()
    book.active.append([None, "Before", None, "After", None])
    for row in [["site", "lo", "hi", "lo", "hi"], *(["ab"[i % 2], i, i, i, i] for i in range(9))]:
        book.active.append(row)
    book.save("d.xlsx")
    with pytest.raises(InputError, match="two rows of headings"):
        store.load("d.xlsx")


@pytest.mark.parametrize("cell", ["Z1048576", "XFD9000"])
def test_a_stray_cell_far_from_the_table_is_named(store, cell):
    book = openpyxl.Workbook()
    for row in [["a", "b"], *([i % 2, i % 3] for i in range(30))]:
        book.active.append(row)
    book.active[cell] = "x"
    book.save("d.xlsx")
    with pytest.raises(LimitError, match=cell):
        store.load("d.xlsx")


def test_a_short_uai_file_cannot_declare_millions_of_states(store, write):
    with pytest.raises(InputError, match="too short"):
        store.load(write("n.uai", "BAYES\n20000\n" + "10000 " * 20_000))


@pytest.mark.parametrize("totals", ["Total,,2.00", "Sum,,2", ""])
def test_a_cpt_is_read_without_its_row_of_totals(store, write, totals):
    rows = "op,late,p\nTotal,yes,0.25\nTotal,no,0.75\nPartial,yes,0.5\nPartial,no,0.5\n"
    assert store.load(write("t.csv", rows + totals)).summary.kind == "cpt"
    assert store.show("t").states["op"] == ("Total", "Partial")


@pytest.mark.parametrize("spelling", ["{}", "{:.18e}"])
def test_a_matrix_with_no_names_is_a_graph_on_request(store, write, spelling):
    rows = [[0, 1, 0, 0], [0, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0]]
    write("m.csv", "\n".join(",".join(map(spelling.format, row)) for row in rows))
    store.load("m.csv", kind="graph")
    assert sorted(store.show("m").graph.edges) == [("0", "1"), ("1", "3"), ("2", "1")]
