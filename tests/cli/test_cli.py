import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EXAMPLES

from cistore import Store
from cistore.cli.main import app

COMMANDS = [command.name for command in app.registered_commands]


def test_the_store_has_one_method_for_each_command():
    methods = {name for name in vars(Store) if not name.startswith(("_", "to_"))}
    assert set(COMMANDS) == methods - {"close", "connect"}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(cli, command):
    run = cli(command, "--help")
    assert (run.status, f"Example:\n    cistore {command}" in run.out) == (0, True)


def test_help_imports_nothing_heavy():
    script = "import sys, cistore.cli.main; print({'duckdb', 'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_store_is_the_option_then_the_variable_then_the_default(cli, monkeypatch):
    cli("add", "m", "a _||_ b")
    monkeypatch.setenv("CISTORE_DB", "variable.duckdb")
    cli("add", "m", "a _||_ b")
    cli("add", "m", "a _||_ b", "--db", "option.duckdb")
    assert {path.stem for path in Path().iterdir()} == {"cistore", "variable", "option"}


def test_exit_statuses(cli, write):
    cli("load", EXAMPLES / "commute.bif")
    cli("add", "typed", "variables: day, weather, late", "day _||_ weather")
    write("questions.ci", "day _||_ weather\n\n# and\nstable: day _||_ weather\n")
    assert cli("implies", "commute", "day _||_ weather").status == 0
    assert cli("implies", "commute", "--file", "questions.ci").status == 1
    cli("add", "trap", "a _||_ b", "a _||_ b | c", "not: a _||_ c", "states: c = 0, 1")
    assert cli("implies", "trap", "a _||_ c", "b _||_ c").status == 3
    assert cli("compare", "commute", "commute").status == 0
    assert cli("compare", "commute", "typed").status == 1
    assert cli("implies", "commute", "day _||_ wether") == (
        2,
        "",
        'error: in "day _||_ wether": "wether" is not a variable of commute. '
        'Did you mean "weather"?\n',
    )


def test_json_shapes(cli):
    def result(*arguments):
        return json.loads(cli(*arguments, "--format", "json").out)

    cli("analyze", EXAMPLES / "commute.csv")
    cli("load", EXAMPLES / "sensors.ci")
    yes, no = result("implies", "sensors", "heat _||_ smoke | bell", "heat _||_ bell", "--explain")
    assert (yes["answer"], yes["support"]) == ("implied", ["stable: heat _||_ smoke"])
    assert (no["statement"], set(no["counterexample"])) == (
        "bell _||_ heat",
        {"variables", "rows", "weights", "states"},
    )
    assert result("implies", "commute", "day _||_ traffic", "--explain")[0]["path"] == [
        "day",
        "traffic",
    ]
    (test,) = result("test", "commute", "day _||_ traffic")
    assert set(test) >= {"statement", "statistic", "df", "p", "rows", "verdict"}
    inferred = result("infer", "commute", "late", "--given", "mode=bike")
    assert [row["states"] for row in inferred["rows"]] == [{"late": "no"}, {"late": "yes"}]
    for way in ("with_csi", "without_csi"):
        assert set(inferred["operations"][way]) == {"multiplications", "additions"}
    assert result("sql", "SELECT 1.5 AS x, [1] AS y, 'nan'::DOUBLE AS z") == [
        {"x": 1.5, "y": [1], "z": "nan"}
    ]


@pytest.mark.parametrize(
    "file", sorted(path.name for path in EXAMPLES.iterdir() if path.suffix != ".md")
)
def test_analyze_is_safe_to_repeat_and_its_suggestions_run(cli, file):
    first = cli("analyze", EXAMPLES / file)
    assert (first.status, cli("analyze", EXAMPLES / file).out) == (0, first.out)
    for line in first.out.partition("\nNext\n")[2].splitlines():
        assert cli(*shlex.split(line.replace(".svg", ".dot"))[1:]).status == 0, line
