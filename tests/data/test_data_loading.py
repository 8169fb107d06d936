import gzip
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from cistore import InputError

ROWS = [["yes", "None", "1"], ["no", "Mild", "2"], ["no", "True", ""], ["yes", "Mild", "1"]] * 3
CLEAN = "".join(",".join(row) + "\n" for row in [["smoker", "pain", "visits"], *ROWS])
EXPECTED = [[cell or None for cell in row] for row in ROWS]


def rows_of(store, name="d"):
    return [list(row.values()) for row in store.sql(f'FROM "{name}"')]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 5),
        "\ufeff" + CLEAN.rstrip("\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("Mild", ' "Mild" '),
        "\n" + CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("Mild", '  "Mild"'),
        CLEAN.replace("yes", "YES", 2).replace("no", "No", 3),
        CLEAN.replace(",1\n", ",1.0\n", 1),
        *(CLEAN.replace(",\n", f",{gap}\n") for gap in ("NULL", "NaN", "N/A", ".", "*", "#DIV/0!")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",\n", ",NA\n", 1).replace(",\n", ", ?\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(store, write, text):
    loaded = store.load(write("d.csv", text))
    assert rows_of(store) == EXPECTED
    assert [(c.column, c.states, c.missing) for c in loaded.columns] == [
        ("smoker", ("no", "yes"), 0),
        ("pain", ("Mild", "None", "True"), 0),
        ("visits", ("1", "2"), 3),
    ]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("My survey\n\n" + CLEAN, "Skipped 2 lines above the header."),
        ("My survey,,\n" + CLEAN, "Skipped 1 line above the header."),
        ("# Exported: today\n# By: me, you\n" + CLEAN, "Skipped 2 lines above the header."),
        ("Wave,two,final\n\n" + CLEAN, "Skipped 2 lines above the header."),
        (f"```csv\n{CLEAN}```\n", "Skipped 1 line above the header."),
        (CLEAN.replace("\n", "\n,,per year\n", 1), "Skipped the units on line 2."),
        (CLEAN + "Total,,12\n", "Skipped 1 row of totals."),
        (CLEAN + "Total\n", "Skipped 1 row of totals."),
        (CLEAN + "Summe,,12\n", "Skipped 1 row of totals."),
        (CLEAN + ",,12\n", "Skipped 1 row of totals."),
        (CLEAN.replace("True,\n", "True,\nSubtotal,,3\n"), "Skipped 3 rows of totals."),
        (
            CLEAN.replace("True,\n", "True,\nsmoker,pain,visits\n", 1),
            "Skipped 1 repeat of the header.",
        ),
    ],
)
def test_rows_that_are_not_data_are_skipped_and_named(store, write, text, note):
    assert store.load(write("d.csv", text)).notes == [note]
    assert rows_of(store) == EXPECTED


@pytest.mark.parametrize("last", ["Total Energies,Mild,2", "yes,total,1"])
def test_a_row_of_data_is_not_taken_for_totals(store, write, last):
    assert store.load(write("d.csv", CLEAN + last)).cases == 13


@pytest.mark.parametrize("gap", ["\t", " "])
def test_r_writes_no_heading_over_its_row_names(store, write, gap):
    rows = [[f'"{i}"', *(cell or "NA" for cell in row)] for i, row in enumerate(ROWS, 1)]
    store.load(write("d.txt", "\n".join(map(gap.join, [["smoker", "pain", "visits"], *rows]))))
    assert rows_of(store) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message", "fix"),
    [
        (CLEAN.partition("\n")[2], "line 1: .*header=False", {"header": False}),
        ("My survey\n" + CLEAN.partition("\n")[2], "line 1: .*title.*skip=1", None),
        (CLEAN + "yes,Mild\n", "line 14: .*2 cells", None),
        (CLEAN + "yes,Mild,1,extra\n", "line 14: .*4 cells", None),
        (CLEAN + 'yes,"Mild,1\n', "line 14: .*quote", None),
        (CLEAN + "yes,mild,1\n", '"Mild" and "mild".*exact_states=True', None),
        (CLEAN + "yes.,Mild,1\n", '"yes" and "yes."', None),
        (CLEAN + "yes,Mild,01\n", '"01" and "1"', None),
        (CLEAN.replace("pain", "Smoker"), 'named alike, "smoker" and "Smoker"', None),
        ("smoker,pain\n", "no rows", None),
        ("\n", "empty", None),
    ],
)
def test_a_doubtful_file_gets_a_message_that_names_the_cause(store, write, text, message, fix):
    with pytest.raises(InputError, match=message):
        store.load(write("d.csv", text))
    if fix:
        store.load("d.csv", **fix)
        assert rows_of(store) == EXPECTED


def test_traps_of_duckdbs_own_reader(store, write, tmp_path):
    (tmp_path / "a=9").mkdir()
    write("a=9/d1.csv", "a,b\nwrong,1\nfile,2\n")
    store.load(write("a=9/d[1].csv", "a,b\n#x,01\ny,TRUE\n"), "d")
    assert rows_of(store) == [["#x", "01"], ["y", "TRUE"]]
    store.export("d", "a=9/p[1].parquet")
    store.load("a=9/p[1].parquet", "again")
    assert rows_of(store, "again") == rows_of(store)


def test_a_header_of_numbers(store, write):
    store.load(write("d.csv", "1,0\n5,2\n7,2\n5,9\n"))
    assert store.show("d").states == {"1": ("5", "7"), "0": ("2", "9")}


def test_gzip_and_frames_give_the_same_rows(store, write):
    store.load(write("d.csv.gz", gzip.compress(CLEAN.encode())))
    frame = pd.read_csv("d.csv.gz", keep_default_na=False, na_values=[""])
    store.load(frame, "frame")
    assert rows_of(store) == rows_of(store, "frame") == EXPECTED


def test_missing_markers_and_exact_states(store, write):
    write("d.csv", "country,gene\nNA,Aa\nZA,AA\n-,aa\n")
    store.load("d.csv", missing=["-"], exact_states=True)
    assert store.show("d").states == {"country": ("NA", "ZA"), "gene": ("AA", "Aa", "aa")}


@pytest.fixture
def people(write):
    rng = random.Random(0)
    lines = [
        f"{i},Person {i},{rng.randint(18, 80)},{i * 0.37:.2f},{'fm'[i % 2]},x"
        for i in range(1, 201)
    ]
    return write("d.csv", "\n".join(["id,name,age,income,sex,wave", *lines]))


def test_identifiers_are_left_out_and_numbers_are_binned(store, people):
    loaded = store.load(people)
    assert [c.column for c in loaded.columns if "left out" in c.note] == ["id", "name", "wave"]
    counts = store.sql("SELECT income, count(*) AS n FROM d GROUP BY income ORDER BY income")
    assert [tuple(row.values()) for row in counts] == [
        ("[0.37, 18.5]", 50),
        ("(18.5, 37]", 50),
        ("(37, 55.5]", 50),
        ("(55.5, 74]", 50),
    ]


def test_columns_where_and_bins_select(store, people):
    loaded = store.load(people, columns=["income", "wave"], where="id <= 100 AND sex = 'f'", bins=2)
    assert loaded.cases == 50
    assert store.show("d").states == {"income": ("[0.74, 18.5]", "(18.5, 37]"), "wave": ("x",)}


@pytest.mark.parametrize(
    "where",
    ["true); DROP TABLE whole; --", "agee > 3", "age > 'old", "EXISTS (FROM 'd.csv')", "age > 99"],
)
def test_a_bad_filter_is_refused(store, people, where):
    with pytest.raises(InputError, match="where="):
        store.load(people, where=where)


@pytest.mark.parametrize("rows", [200, 12_000])
def test_numbers_with_decimal_commas_or_stray_text(store, write, rows):
    lines = ["x;y", *(f"{i / 8};{i % 2}" for i in range(rows))]
    expected = store.load(write("a.csv", "\n".join(lines))).columns
    assert store.load(write("b.csv", "\n".join(lines).replace(".", ","))).columns == expected
    with pytest.raises(InputError, match=r'"about 7".*missing='):
        store.load(write("c.csv", "\n".join([*lines, "about 7;1"])))


def test_frequency_tables(store, write):
    text = '"","a","b","Freq"\n"1","x","u",3\n"2","x","v",0\n"3","y","u",5\n"4","y","v",1\n'
    loaded = store.load(write("d.csv", text))
    assert (loaded.cases, list(store.show("d").states)) == (9, ["a", "b"])
    with pytest.raises(InputError, match='weight="count"'):
        store.load(write("e.csv", text.replace("Freq", "count")))
    with pytest.raises(InputError, match="numbers from 0"):
        store.load(write("e.csv", text.replace(",3\n", ",-3\n")))
    store.export("d", "again.csv")
    assert Path("again.csv").read_text().splitlines()[:2] == ["a,b,Freq", "x,u,3"]


@pytest.mark.parametrize("name", ["statements", "ARCS", "batch"])
def test_a_data_set_cannot_take_the_name_of_a_relation(store, write, name):
    with pytest.raises(InputError, match="another name"):
        store.load(write("d.csv", CLEAN), name)


def test_an_apostrophe_is_taken_off_only_where_export_can_have_put_it(store, write):
    both = ["'=r", "=r"]
    store.load(pd.DataFrame({"a": both, "b": ["'=x", "y"]}), "frame")
    store.load(write("d.csv", "a,b\n'=r,'=x\n=r,y\n"))
    assert rows_of(store) == [["'=r", "=x"], ["=r", "y"]]
    for suffix in ("csv", "parquet"):
        store.export("frame", f"again.{suffix}")
        store.load(f"again.{suffix}", replace=True)
        assert rows_of(store, "again") == [["'=r", "'=x"], ["=r", "y"]]


@pytest.mark.parametrize(
    "person",
    [
        lambda rng: [rng.choice("mf"), rng.choice("NESW")],
        lambda rng: [rng.random(), rng.random()],
        lambda rng: [rng.randrange(1_000) for _ in range(4)],
    ],
    ids=["rows repeat", "measurements", "rows differ by chance"],
)
def test_freq_beside_individuals_names_both_readings(store, write, person):
    rng = random.Random(0)
    rows = [[number, *person(rng), rng.randint(1, 30)] for number in range(200)]
    header = ["", *"abcd"[: len(rows[0]) - 2], "Freq"]
    file = write("d.csv", "\n".join(",".join(map(str, row)) for row in [header, *rows]))
    with pytest.raises(InputError, match=r'weight="Freq".*scale=\{"Freq": "continuous"\}'):
        store.load(file)
    assert store.load(file, "table", weight="Freq").cases == sum(row[-1] for row in rows)
    assert "Freq" in store.load(file, "people", scale={"Freq": "continuous"}).variables


def test_a_sparse_frequency_table_counts_its_cases_whichever_columns_are_chosen(store, write):
    rng = random.Random(0)
    cases = Counter(tuple(rng.choices("abc", k=7)) for _ in range(600))
    lines = [",".join([*states, str(count)]) for states, count in cases.items()]
    file = write("d.csv", "\n".join(["p,q,r,s,t,u,v,Freq", *lines]))
    assert store.load(file).cases == store.load(file, "part", columns=["p", "q"]).cases == 600
