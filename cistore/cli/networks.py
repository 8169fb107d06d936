"""The commands that work on CPTs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cistore import report
from cistore.cli.options import DEFAULT_DB, Db, Name, OutputFormat, Style, name_list, working_on
from cistore.cli.output import emit


def csi(
    name: Name,
    variable: Annotated[str | None, Argument(help="Only this variable's table.")] = None,
    tolerance: Annotated[
        float | None, Option(metavar="T", help="Let each probability move by up to T.")
    ] = None,
    save: Annotated[
        str | None, Option(metavar="NAME", help="Keep the simplified network under this name.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Let --save overwrite.")] = False,
    refined: Annotated[
        bool, Option("--refined", help="Algorithm 1's trees, and the CSIs that they show.")
    ] = False,
    order: Annotated[
        list[str] | None, Option(metavar="A,B", help="Algorithm 1 with these parents first.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every table, CSI and tree.")] = False,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Find context-specific independence, and draw the CPT trees.

    \b
    Example:
      cistore csi alarm CATECHOL --tolerance 0.01
    """
    with working_on(db) as store:
        found = store.csi(
            name,
            variable,
            tolerance=tolerance,
            save=save,
            replace=replace,
            refined=refined,
            order=name_list(order),
        )
    emit(style, report.contexts.found(found, everything or variable is not None))


def infer(
    name: Name,
    variables: Annotated[
        list[str] | None, Argument(help="The variables whose distribution is wanted.")
    ] = None,
    given: Annotated[
        list[str] | None, Option(metavar="X=x", help="An observed state. May be repeated.")
    ] = None,
    likelihood: Annotated[
        list[str] | None, Option(metavar="X=0.2,0.8", help="Soft evidence: a number a state.")
    ] = None,
    do: Annotated[
        list[str] | None, Option(metavar="X=x", help="A state that is set by intervention.")
    ] = None,
    each: Annotated[
        bool, Option("--each", help="Each variable by itself; all, if none is named.")
    ] = False,
    most_probable: Annotated[
        bool, Option("--most-probable", help="Only the likeliest states; of all, if none is named.")
    ] = False,
    cases: Annotated[
        Path | None, Option(metavar="FILE", help="Answer for each row. Empty cells are unobserved.")
    ] = None,
    method: Annotated[
        str, Option(help="compiled, or union-product for the CSI paper's, with its counts.")
    ] = "compiled",
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Compute exact probabilities from a network.

    \b
    Example:
      cistore infer asia lung --given dysp=yes --given smoke=yes
    """
    with working_on(db) as store:
        result = store.infer(
            name,
            variables or [],
            given=given or [],
            each=each,
            cases=cases,
            likelihood=likelihood or [],
            do=do or [],
            most_probable=most_probable,
            method=method,
        )
    emit(style, report.inference.inferred(result, with_counts=method != "compiled"))
