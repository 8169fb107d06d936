"""The commands that work on CPTs."""

from typing import Annotated

from typer import Argument, Option

from cistore.cli.options import Db, Name, Style, working_on
from cistore.cli.output import emit
from cistore.options import (
    CsiOptions,
    InferOptions,
)


def csi(
    name: Name,
    variable: Annotated[str | None, Argument(help="Only this variable's table.")] = None,
    *,
    everything: Annotated[bool, Option("--all", help="Every table, CSI and tree.")] = False,
    options: CsiOptions,
    db: Db,
    style: Style,
) -> None:
    """Find context-specific independence, and draw the CPT trees.

    \b
    Example:
      cistore csi alarm CATECHOL --tolerance 0.01
    """
    from cistore.report import contexts

    with working_on(db) as store:
        result = store.csi(name, variable, **options)
    emit(style, contexts.listed(result, everything or variable is not None))


def infer(
    name: Name,
    variables: Annotated[
        list[str] | None, Argument(help="The variables whose distribution is wanted.")
    ] = None,
    *,
    options: InferOptions,
    db: Db,
    style: Style,
) -> None:
    """Compute exact probabilities from a network.

    \b
    Example:
      cistore infer asia lung --given dysp=yes --given smoke=yes
    """
    from cistore.report import inference

    with working_on(db) as store:
        result = store.infer(name, variables or [], **options)
    emit(style, inference.inferred(result, with_counts=options["method"] == "union-product"))
