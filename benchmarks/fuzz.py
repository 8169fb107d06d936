"""Fuzz one parser with atheris: `python benchmarks/fuzz.py SUFFIX [SECONDS]`.

Any input must give a result or a CistoreError, within a few seconds. The seeds are written by
cistore from the examples, or stand below.
"""

import sys
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cistore.formats", "cistore.data", "cistore.model"]):
    import cistore
    from cistore.data.coding.tabulation import tabulate
    from cistore.files import Source
    from cistore.formats.statements.knowledge import parse_arcs, parse_tiers
    from cistore.formats.statements.lists import read_questions
    from cistore.formats.table import format_of
    from cistore.model.raw import RawTable
    from cistore.options import data_options

EXAMPLES = Path(__file__).parents[1] / "examples"
NOISY = """<smile><nodes><cpt id="a"><state id="y"/><state id="n"/><probabilities>.5 .5
</probabilities></cpt><noisymax id="b"><state id="y"/><state id="n"/><parents>a</parents><strengths>
0 1</strengths><parameters>.9 .1 0 1 .1 .9</parameters></noisymax></nodes></smile>"""
SEEDS = {
    "ci": ['variables: a, b, "c d"\nnot: a _||_ b | "c d" @ 2\nstable: I({a}, b | ∅)\n'],
    "typed": ["a _||_ b | c in {x, y}, d=1", "a -> b", 'a, b < "c" < d'],
    "bif": [],
    "net": [],
    "xml": [],
    "uai": [],
    "xdsl": [NOISY],
    "dot": ["strict digraph { subgraph s { a b } -> c [dir=both, arrowtail=odot] }"],
    "dagitty": ['pag { a [exposure] a @-> "b" <-> c -- d }'],
    "txt": ["Graph Nodes:\na;b;(c)\n\nGraph Edges:\n1. a o-> b\n", "[a][b|a][c|a:b]"],
    "csv": ["from,to\na,b\n", ",a,b\na,0,1\nb,0,0\n", "A,D,p(D|A)\n0,y,0.3\n0,n,70%\n"],
    "tsv": ["Title\n\nx\twhen\tFreq\n1,5\t31/01/2024\t2\nNA\t1 Feb 2024\t1\nTotal\t\t3\n"],
}


def read(content: bytes, suffix: str) -> None:
    if suffix == "typed":
        text, names = content.decode(errors="replace"), ["a", "b", "c", "d"]
        with suppress(cistore.CistoreError):
            read_questions([text], "m", names)
        with suppress(cistore.CistoreError):
            parse_arcs([text], names, "a variable")
        parse_tiers(text, names, "a variable")
        return
    (path := Path(f"input.{suffix}")).write_bytes(content)
    source, options = Source(path), data_options()
    if isinstance(result := format_of(source, options).read(source, options), RawTable):
        tabulate(result, options)


def main(suffix: str, seconds: str = "600") -> None:
    findings = Path.cwd()
    with tempfile.TemporaryDirectory() as folder, chdir(folder), cistore.open() as store:
        Path("seeds").mkdir()
        for number, text in enumerate(SEEDS[suffix]):
            Path(f"seeds/{number}").write_text(text, "utf-8")
        store.load(EXAMPLES / "commute.bif")
        with suppress(cistore.CistoreError):
            store.export("commute", f"seeds/commute.{suffix}")

        def one(content: bytes) -> None:
            with suppress(cistore.CistoreError):
                read(content, suffix)

        options = [
            f"-max_total_time={seconds}",
            "-timeout=10",
            f"-artifact_prefix={findings}/{suffix}-",
        ]
        atheris.Setup([sys.argv[0], "seeds", *options], one)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
