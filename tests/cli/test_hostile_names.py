"""Users' text stays text, through every command."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cistore.model.spelling import label

pytestmark = pytest.mark.thorough

NAMES = ["=1+1\x1b[31m[bold]", "a\"b'; drop table statements; --", "<b>&amp;\\N Größe 天气"]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_survives_as_a_structure_a_variable_and_a_state(cli, name):
    cells = {
        (name, name): (450, 50),
        (name, "z"): (50, 450),
        ("z", name): (250, 250),
        ("z", "z"): (250, 250),
    }
    with Path("d.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow([name, "b", "c", "d", "Freq"])
        for (a, b), counts in cells.items():
            rows = ([a, b, c, d, n] for c, n in zip((name, "z"), counts, strict=True) for d in "uv")
            csv.writer(file).writerows(rows)
    statement = f"{label(name)} _||_ b"
    for command in (
        ["analyze", "d.csv", "--name", name, "--header", "--where", "b <> ''"],
        ["list"],
        ["show", name, "--all"],
        ["add", name, statement, "--note", name],
        ["history", name],
        ["implies", name, statement, f"c _||_ d | b={label(name)}", "--explain"],
        ["test", name, statement, "--against", name],
        ["csi", name, "--tolerance", "0.01", "--save", "near", "--replace"],
        ["infer", name, "c", "--given", f"{name}={name}"],
        ["prune", name],
        ["closure", name],
        ["compare", name, name],
        ["query", "mentions", f"structure={name}", f"variable={name}"],
        ["sql", "SELECT variable, states FROM variables"],
        ["sample", name, "rows.csv", "--replace"],
        ["check"],
    ):
        # CSV and JSON treat all commands alike, so the names that they could harm are enough.
        for style in ("table", "csv", "json") if name[0] == "=" else ("table",):
            run = cli(*command, "--format", style)
            assert run.status == 0, run.err
            if style == "csv":
                assert not any(
                    c.startswith("=") for row in csv.reader(run.out.splitlines()) for c in row
                )
            else:
                assert "\x1b" not in run.out + run.err
    shown = json.loads(cli("show", name, "--format", "json").out)
    assert name in shown["states"][name]
    assert "=1+1" not in [
        cell for row in csv.reader(Path("rows.csv").read_text().splitlines()) for cell in row
    ]

    for file, *options in (
        ["g.ci"],
        ["g.dot"],
        ["g.dagitty"],
        ["g.parquet"],
        ["g.csv"],
        ["g.tsv", "--cpts"],
    ):
        assert cli("export", name, file, *options).status == 0
        header = ["--header"] * (file == "g.csv")
        assert cli("load", file, "--replace", *header).status == 0
        assert name in json.loads(cli("show", "g", "--format", "json").out)["states"]
    if shutil.which("dot") and name.isprintable():
        assert cli("export", name, "g.svg").status == 0
        assert name in [text.text for text in ElementTree.parse("g.svg").iterfind(".//{*}text")]
    for command in (
        ["copy", name, f"{name}2"],
        ["rename", f"{name}2", f"{name}3"],
        ["rename", f"{name}3", "--variable", f"{name}={name}4"],
        ["merge", f"{name}5", f"{name}3"],
        ["undo"],
    ):
        run = cli(*command)
        assert (run.status, "\x1b" in run.out + run.err) == (0, False), run.err
    assert cli("remove", name, statement).status == 0
    assert cli("drop", name).status == 0
    assert "\x1b" not in cli("show", name).err
    assert cli("check").status == 0
