"""The manual's examples run, and print what they show. A line of `...` stands for any lines."""

import re
import shlex
import shutil

import make_reference
import pytest
from conftest import EXAMPLES, ROOT

from cistore.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ERROR = 2


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?", "DATE", text)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name
    )


@pytest.fixture(autouse=True)
def _examples_at_hand(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")


@pages_with("console")
def test_commands(cli, page, monkeypatch):
    """A command exits with 0, unless `echo $?` follows it. An error shows its message."""
    text = "".join(blocks(page, "console"))
    for session in re.split(r"(?m)^\$ (?!echo)", text)[1:]:
        session, _, status = session.partition("$ echo $?\n")
        command, *shown = session.splitlines()
        program, *arguments = shlex.split(command)
        if program == "export":
            monkeypatch.setenv(*arguments[0].split("="))
            continue
        run = cli(*arguments)
        pattern = "".join(
            r"(?:.*\n)*" if line == "..." else re.escape(f"{undated(line)}\n") for line in shown
        )
        printed = run.err if run.status == ERROR else run.out
        assert re.fullmatch(pattern, undated(printed)), f"{command}\n{run.out}{run.err}"
        assert run.status == int(status or 0), command


@pages_with("python")
def test_python(page):
    for block in blocks(page, "python"):
        assert "assert" in block
        exec(block, {})


def test_the_files_shown_in_formats_load(store, write):
    texts = blocks(ROOT / "docs/formats.md", "text")
    kinds = [store.load(write(f"t{i}.txt", text)).summary.kind for i, text in enumerate(texts)]
    assert kinds == ["statements", "cpt", "cpt"]


def test_every_command_is_documented():
    text = (ROOT / "docs/commands.md").read_text("utf-8")
    assert re.findall(r"^\| `([a-z]+)[ `].*\| [A-Z]", text.partition("##")[0], re.M) == [
        command.name for command in app.registered_commands
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", own).replace(" ", "-") for own in headings]


def test_the_reference_is_that_of_the_source():
    for name, text in make_reference.pages().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run docs/make_reference.py"


def test_ci_runs_the_readmes_test_command():
    assert blocks(ROOT / "README.md", "sh")[1] in (ROOT / ".ci/run").read_text()
