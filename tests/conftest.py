import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import servers
from hypothesis import HealthCheck, settings

import cistore
from cistore.cli.main import main
from cistore.storage.contents import delete_structure
from cistore.storage.history import erase_past
from cistore.storage.structures import structure_names

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared" / "data"
COMMAND = [sys.executable, "-P", "-m", "cistore"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker("thorough")


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the published networks and data sets are not in ../shared/data")
    return SHARED


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CISTORE_DB", raising=False)
    monkeypatch.setenv("CISTORE_AUTHOR", "ana")


@pytest.fixture(scope="session")
def _memory_store():
    with cistore.open() as store:
        yield store


@pytest.fixture
def store(_memory_store):
    """An empty store. One serves all tests, as creating the views takes a moment."""
    yield _memory_store
    empty(_memory_store)


def empty(store):
    """Of its log and its past too."""
    with store._database.writing() as connection:
        for name in structure_names(connection):
            delete_structure(connection, name)
        erase_past(connection)
        connection.execute("DELETE FROM stored_changes")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process."""

    def cli(*arguments):
        monkeypatch.setattr(sys, "argv", ["cistore", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return cli


def run_process(*arguments, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)
    return Run(done.returncode, done.stdout.decode(), done.stderr.decode())


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as address:
        yield address


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executor processes, whose Python cannot import cistore."""
    folder = tmp_path_factory.mktemp("executors")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for entry in Path(pytest.__file__).parents[1].iterdir():
        if "cistore" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    python = str(folder / "bin/python")
    assert subprocess.run([python, "-P", "-c", "import cistore"], capture_output=True).returncode
    with servers.spark("local-cluster[2,1,1024]", python) as running:
        yield running
