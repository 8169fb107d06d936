"""The commands that work on CPTs."""

from typing import Annotated

from typer import Argument, Option

from cistore.cli.options import DEFAULT_DB, Db, Format, Name, Style, name_list, working_on
from cistore.cli.output import Number, emit, plain, table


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
    style: Style = Format.TABLE,
) -> None:
    """Find context-specific independence, and draw the CPT trees.

    \b
    Example:
      cistore csi alarm CATECHOL --tolerance 0.01
    """
    from cistore.cli.csi_report import csi_document, csi_lines, csi_record

    with working_on(db) as store:
        report = store.csi(
            name,
            variable,
            tolerance=tolerance,
            save=save,
            replace=replace,
            refined=refined,
            order=name_list(order),
        )
    emit(
        style,
        csi_lines(report, everything or variable is not None),
        lambda: [csi_record(one) for one in report.csis],
        lambda: csi_document(report),
        columns=[
            "statement",
            "variable",
            "independent_of",
            "given",
            "context",
            "observations",
            "thin",
        ],
        notes=report.notes,
    )


def infer(
    name: Name,
    variables: Annotated[list[str], Argument(help="The variables whose distribution is wanted.")],
    given: Annotated[
        list[str] | None, Option(metavar="X=x", help="An observed state. May be repeated.")
    ] = None,
    db: Db = DEFAULT_DB,
    style: Style = Format.TABLE,
) -> None:
    """Compute exact probabilities from a network.

    \b
    Example:
      cistore infer asia lung --given dysp=yes --given smoke=yes
    """
    with working_on(db) as store:
        result = store.infer(name, variables, given=given or [])
    operations = {"with_csi": result.with_csi, "without_csi": result.without_csi}
    header = [*result.rows[0].states, "probability"]
    if "probability" in header[:-1]:
        header[-1] = f"p({', '.join(header[:-1])})"
    rows = [[*row.states.values(), row.probability] for row in result.rows]
    costs = [
        [way.replace("_csi", " CSI"), *(Number(f"{n:,}") for n in operations[way])]
        for way in operations
    ]
    emit(
        style,
        [*table(header, rows), "", *table(["", "multiplications", "additions"], costs)],
        lambda: [dict(zip(header, row, strict=True)) for row in rows],
        lambda: {"rows": plain(result.rows), "operations": operations},
        notes=result.notes,
    )
