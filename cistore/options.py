"""Every option of every command, with its type, its default and its help."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Annotated, TypedDict, Unpack

from cistore.declaring import Form, Option, among, defaults, such_that
from cistore.model import limits
from cistore.model.findings import MARGIN

File = str | PathLike[str]
Names = Sequence[str] | None

# The customary level for a test that a person asks for.
ALPHA = 0.05
# How long `prune` and `conflicts` work before they give what they have.
SECONDS = 60.0
MOST_RESAMPLES = 10_000
TEST_METHODS = (
    "g",
    "chi2",
    "trend",
    "mantel-haenszel",
    "rao-scott",
    "residual",
    "cluster",
    "series",
)

_LEVEL = such_that(lambda alpha: 0 < alpha < 1, "a significance level, between 0 and 1")
_SECONDS = such_that(lambda seconds: seconds > 0, "a number of seconds above 0")
_FROM_ZERO = such_that(lambda number: number >= 0, "a number from 0")

Timeout = Annotated[
    float | None, Option(None, "Seconds allowed for each question.", "S", check=_SECONDS)
]
Budget = Annotated[
    float | None,
    Option(None, f"Seconds for all of it, {SECONDS:g} by default.", "S", check=_SECONDS),
]
Positive = Annotated[bool, Option(False, "Assume that no probability is zero.")]
Seed = Annotated[int, Option(0, "The same seed gives the same result.", "S", check=_FROM_ZERO)]
Overwrite = Annotated[bool, Option(False, "Overwrite the file if it exists.")]
Page = Annotated[File | None, Option(None, "Write a report too.", "FILE.html", Form.FILE)]


class LayoutOptions(TypedDict, total=False):
    """Where a file's text and cells are. Each format takes only some of these."""

    encoding: Annotated[str | None, Option(None, "The file's text encoding, if it is not UTF-8.")]
    header: Annotated[bool | None, Option(None, "Whether the first row has the columns' names.")]
    skip: Annotated[int, Option(0, "Lines to pass over before the header.", check=_FROM_ZERO)]
    delimiter: Annotated[str | None, Option(None, 'What stands between cells, or "tab".')]
    sheet: Annotated[
        str | None, Option(None, "Which sheet of a workbook, or which of R's objects.")
    ]


class CodingOptions(TypedDict, total=False):
    """How the columns of data become variables."""

    columns: Annotated[Names, Option(None, "Exactly these variables.", "A,B", Form.NAMES)]
    where: Annotated[str | None, Option(None, "Only the rows that pass this condition.", "SQL")]
    scale: Annotated[
        Mapping[str, str] | None,
        Option(
            None,
            'For a column: categorical, ordinal or continuous, or an order such as "low<mid<high".',
            "COLUMN=SCALE",
            Form.SCALES,
        ),
    ]
    bins: Annotated[
        int | None,
        Option(
            None,
            "Bins for a continuous column, 4 by default. 0 keeps each value as a state.",
            check=such_that(
                lambda bins: bins == 0 or 2 <= bins <= limits.STATES,
                "a number from 2, or 0 to keep each value as a state",
            ),
        ),
    ]
    missing: Annotated[
        Names,
        Option(None, "Marks of a missing value, in place of NA and the like.", "A,B", Form.NAMES),
    ]
    decimal: Annotated[
        str | None,
        Option(
            None,
            "The decimal mark, where it is unclear.",
            "point|comma",
            check=such_that(("point", "comma").__contains__, "point or comma"),
        ),
    ]
    dates: Annotated[
        str | None,
        Option(
            None,
            "How to read 01/02/2024.",
            "day-first|month-first",
            check=such_that(("day-first", "month-first").__contains__, "day-first or month-first"),
        ),
    ]
    exact_states: Annotated[bool, Option(False, "Keep Aa and AA, or Yes and yes, apart.")]
    weight: Annotated[
        str | None, Option(None, "The column of weights. A frequency table's Freq is by default.")
    ]
    weight_kind: Annotated[
        str | None,
        Option(
            None,
            "Whether the weights count cases, or are a survey's sampling weights.",
            "count|sampling",
            check=such_that(("count", "sampling").__contains__, "count or sampling"),
        ),
    ]
    cluster: Annotated[
        str | None, Option(None, "Rows with one value of it belong together.", "COLUMN")
    ]
    time: Annotated[
        str | None, Option(None, "The rows, or each cluster's, follow in its order.", "COLUMN")
    ]
    independent_rows: Annotated[bool, Option(False, "Neither, whatever the file looks like.")]


class DataOptions(LayoutOptions, CodingOptions, total=False):
    """How to read a table."""


def data_options(**chosen: Unpack[DataOptions]) -> DataOptions:
    """These options for a table, and the others at their defaults."""
    return defaults(DataOptions) | chosen


class LoadOptions(DataOptions, total=False):
    """Those of `load`."""

    kind: Annotated[
        str | None,
        Option(
            None,
            "What the file holds: statements, network, graph, cpt or data.",
            "KIND",
            check=among(("statements", "network", "graph", "cpt", "data"), "a kind of file"),
        ),
    ]
    stable: Annotated[bool, Option(False, "Mark every statement stable.")]
    replace: Annotated[
        bool, Option(False, "Discard all that the name holds, and any file in the way of a report.")
    ]
    table: Annotated[str | None, Option(None, "The table at a server's address.")]
    in_place: Annotated[bool, Option(False, "Count Parquet or CSV files where they are.")]


class KnowledgeOptions(TypedDict, total=False):
    """What learning is told. The store remembers it."""

    require: Annotated[
        Sequence[str], Option((), "Arcs that learning must keep.", '"A -> B"', Form.REPEATED)
    ]
    forbid: Annotated[
        Sequence[str], Option((), "Arcs that it must not add.", '"A -> B"', Form.REPEATED)
    ]
    tiers: Annotated[
        str | None, Option(None, "No arc runs from a later tier to an earlier one.", '"A, B < C"')
    ]


class AnalyzeOptions(LoadOptions, KnowledgeOptions, total=False):
    """Those of `analyze`."""

    report: Page


class AddOptions(TypedDict, total=False):
    """Those of `add`."""

    stable: Annotated[bool, Option(False, "They hold whatever else is observed.")]
    note: Annotated[str | None, Option(None, "Why they are believed.", "TEXT")]
    sql: Annotated[
        str | None, Option(None, "Add the rows of this query, a table of statements.", "QUERY")
    ]


class RemoveOptions(TypedDict, total=False):
    """Those of `remove`."""

    variable: Annotated[
        Sequence[str], Option((), "Forget a variable that nothing mentions.", "X", Form.REPEATED)
    ]


class RenameOptions(TypedDict, total=False):
    """Those of `rename`."""

    variable: Annotated[
        Mapping[str, str] | Sequence[str],
        Option((), "Rename this variable, and not the structure.", "OLD=NEW", Form.REPEATED),
    ]


class CopyOptions(TypedDict, total=False):
    """Those of `copy`."""

    at: Annotated[int | None, Option(None, "As it was after this change.", "CHANGE")]
    from_store: Annotated[
        File | None, Option(None, "From this store, which is only read.", "STORE", Form.FILE)
    ]


class ShowOptions(TypedDict, total=False):
    """Those of `show`."""

    all: Annotated[bool, Option(False, "Everything, redundant or not.")]
    testable: Annotated[bool, Option(False, "A graph's minimal separation for each pair.")]
    stable: Annotated[bool, Option(False, "Its stable part, and what is left over.")]


class ExportChoices(TypedDict, total=False):
    """What part of a structure is written."""

    all: Annotated[bool, Option(False, "For .ci: redundant statements too.")]
    testable: Annotated[bool, Option(False, "For .ci: a graph's testable statements.")]
    stable: Annotated[bool, Option(False, "For .ci or a graph: only its stable part.")]
    cpts: Annotated[bool, Option(False, "For .csv: the learned CPTs, and not the data.")]
    trees: Annotated[bool, Option(False, "For .csv: the CPTs, with a row for each leaf.")]
    moral: Annotated[bool, Option(False, "For a graph: its Markov network.")]
    cpdag: Annotated[bool, Option(False, "For a graph: only the compelled directions.")]
    around: Annotated[str | None, Option(None, "For a picture: its neighbourhood.", "VARIABLE")]
    tree: Annotated[str | None, Option(None, "For a picture: its CPT's tree.", "VARIABLE")]


class ExportOptions(ExportChoices, total=False):
    """Those of `export`."""

    replace: Overwrite


class QuestionFileOptions(TypedDict, total=False):
    """Statements that are not typed as arguments."""

    file: Annotated[File | None, Option(None, "A file of statements, one a line.", form=Form.FILE)]
    encoding: Annotated[
        str | None, Option(None, "That file's text encoding, if it is not UTF-8.", needs="file")
    ]


class AskingOptions(TypedDict, total=False):
    """How a question is decided."""

    explain: Annotated[bool, Option(False, "Give the evidence.")]
    positive: Positive
    timeout: Timeout


class ImpliesOptions(AskingOptions, QuestionFileOptions, total=False):
    """Those of `implies`."""


class PruneOptions(TypedDict, total=False):
    """Those of `prune`."""

    dry_run: Annotated[bool, Option(False, "Report, and mark nothing.")]
    undo: Annotated[bool, Option(False, "Clear the marks.")]
    purge: Annotated[bool, Option(False, "Delete the redundant statements.")]
    timeout: Budget


class TimeoutOptions(TypedDict, total=False):
    """Those of `compare` and `check`."""

    timeout: Timeout


class PageOptions(TypedDict, total=False):
    """A report beside the result."""

    report: Page
    replace: Annotated[bool, Option(False, "Overwrite the report if it exists.", needs="report")]


class ConflictsOptions(PageOptions, total=False):
    """Those of `conflicts`."""

    positive: Positive
    timeout: Budget


class AuditOptions(PageOptions, total=False):
    """Those of `audit`."""

    exposure: Annotated[Names, Option(None, "In place of the graph's own.", "X", Form.NAMES)]
    outcome: Annotated[Names, Option(None, "In place of the graph's own.", "Y", Form.NAMES)]
    data: Annotated[str | None, Option(None, "The data set to test on.", "NAME")]
    adjust: Annotated[
        Names,
        Option(
            None, "The set to audit, which may be empty, and not a smallest.", "A,B", Form.NAMES
        ),
    ]
    alpha: Annotated[
        float, Option(ALPHA, "The chance of any false refutation.", check=_LEVEL, needs="data")
    ]


class CsiOptions(TypedDict, total=False):
    """Those of `csi`."""

    tolerance: Annotated[float | None, Option(None, "Let each probability move this far.", "T")]
    save: Annotated[
        str | None,
        Option(None, "Keep the simplified network under this name.", "NAME", needs="tolerance"),
    ]
    replace: Annotated[bool, Option(False, "Discard all that that name holds.", needs="save")]
    refined: Annotated[bool, Option(False, "Algorithm 1's trees, and the CSIs that they show.")]
    order: Annotated[
        Names, Option(None, "Algorithm 1 with these parents first.", "A,B", Form.NAMES)
    ]


# By name, or as texts such as "X=x".
States = Mapping[str, object] | Sequence[str]
Likelihoods = Mapping[str, Sequence[float] | Mapping[str, float]] | Sequence[str]


class InferOptions(TypedDict, total=False):
    """Those of `infer`."""

    given: Annotated[States, Option((), "Observed states.", "X=x", Form.REPEATED)]
    likelihood: Annotated[
        Likelihoods, Option((), "Soft evidence: a number a state.", "X=0.2,0.8", Form.REPEATED)
    ]
    do: Annotated[States, Option((), "States that are set by intervention.", "X=x", Form.REPEATED)]
    each: Annotated[bool, Option(False, "Each variable by itself; all, if none is named.")]
    most_probable: Annotated[
        bool, Option(False, "Only the likeliest states; of all, if none is named.")
    ]
    cases: Annotated[
        object,
        Option(
            None, "Answer for each row of a table. Empty cells are unobserved.", "FILE", Form.FILE
        ),
    ]
    method: Annotated[
        str,
        Option(
            "compiled",
            "compiled, or union-product for the CSI paper's, with its counts.",
            check=among(("compiled", "union-product"), "a method of inference"),
        ),
    ]


class TestingOptions(QuestionFileOptions, total=False):
    """Those of `test`."""

    against: Annotated[str | None, Option(None, "Test all its claims, worst first.", "STRUCTURE")]
    method: Annotated[
        str,
        Option(
            "auto",
            f"auto chooses among {', '.join(TEST_METHODS)}.",
            "NAME",
            check=among(("auto", *TEST_METHODS), "a method of testing"),
        ),
    ]
    margin: Annotated[
        float,
        Option(
            MARGIN,
            "independent needs the effect to be surely below this.",
            "M",
            check=such_that(lambda margin: 0 < margin < 1, "an effect between 0 and 1"),
        ),
    ]
    alpha: Annotated[float, Option(ALPHA, "The significance level.", check=_LEVEL)]


class LearnOptions(KnowledgeOptions, total=False):
    """Those of `learn`."""

    method: Annotated[
        str,
        Option(
            "network",
            "A DAG, a stable structure, or a test of every statement.",
            "network|stable|exhaustive",
            check=among(("network", "stable", "exhaustive"), "a method of learning"),
        ),
    ]
    alpha: Annotated[
        float | None,
        Option(None, f"The level of its tests: 0.01, or {ALPHA} if exhaustive.", check=_LEVEL),
    ]
    forget: Annotated[bool, Option(False, "Clear the arcs and tiers that were given before.")]
    graph: Annotated[str | None, Option(None, "Fit its DAG, with no search.", "STRUCTURE")]
    bootstrap: Annotated[
        int,
        Option(
            0,
            "Learn again on so many resamples, for each arc's confidence.",
            "N",
            check=such_that(
                lambda count: 0 <= count <= MOST_RESAMPLES, f"up to {MOST_RESAMPLES:,} resamples"
            ),
        ),
    ]
    seed: Seed


class SampleOptions(TypedDict, total=False):
    """Those of `sample`."""

    rows: Annotated[
        int,
        Option(1_000, "How many rows.", "N", check=such_that(lambda n: n >= 1, "a number from 1")),
    ]
    seed: Seed
    replace: Overwrite
