"""No error repeats a password, wherever it was typed."""

from pathlib import Path

import pytest
from conftest import EXAMPLES

import cistore
from cistore import CistoreError

CONNECTIONS = [
    "host=localhost dbname=clinic password=hunter2",
    "password='my hunter2' host=localhost",
    'host=localhost password="my hunter2"',
    "mysql+pymysql://me:hunter2@localhost/clinic",
    "Server=localhost;Pwd=hunter2;",
    " postgresql://me:hunter2@localhost/clinic",
    "postgresql://me:p@ss/hunter2@localhost/clinic",
    "postgresql://localhost/clinic?password=hunter2",
    "sc://localhost:15002/;token=hunter2",
]
COMMANDS = [
    ["load", "{}"],
    ["load", "{}", "--table", "visits"],
    ["analyze", "{}", "--in-place"],
    ["infer", "commute", "late", "--cases", "{}"],
    ["implies", "commute", "--file", "{}"],
    ["export", "commute", "{}"],
    ["show", "{}"],
    ["show", "commute", "{}"],
    ["add", "m", "a _||_ b", "--db", "{}"],
    ["list", "--db", "{}"],
]


@pytest.mark.parametrize("connection", CONNECTIONS)
def test_no_command_prints_one(cli, connection):
    cli("load", EXAMPLES / "commute.bif")
    for arguments in COMMANDS:
        run = cli(*(argument.format(connection) for argument in arguments))
        assert (run.status, "hunter2" in run.out + run.err) == (2, False), run
    assert [path.name for path in Path().iterdir()] == ["cistore.duckdb"]


@pytest.mark.parametrize("connection", CONNECTIONS)
def test_no_exception_holds_one(connection):
    with pytest.raises(CistoreError) as caught:
        cistore.open().load(connection, table="visits")
    assert "hunter2" not in f"{caught.value} {caught.value!r} {vars(caught.value)}"
