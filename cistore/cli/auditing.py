"""`audit`."""

from typing import Annotated

from typer import Argument, Option

from cistore import report
from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    OutputFormat,
    Overwrite,
    Page,
    Style,
    name_list,
    working_on,
)
from cistore.cli.output import emit

Names = list[str] | None


def audit(
    name: Annotated[str, Argument(help="A structure with a DAG.")],
    exposure: Annotated[Names, Option(metavar="X", help="[default: the graph's own]")] = None,
    outcome: Annotated[Names, Option(metavar="Y", help="[default: the graph's own]")] = None,
    data: Annotated[str | None, Option(metavar="NAME", help="The data set to test on.")] = None,
    adjust: Annotated[
        Names, Option(metavar="A,B", help='The set to audit, or "" for none. [default: a smallest]')
    ] = None,
    alpha: Annotated[float, Option(help="The chance of any false refutation.")] = 0.05,
    page: Page = None,
    replace: Overwrite = False,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Find what to adjust for, and test what that rests on.

    It lists each absent edge that would make the set invalid, and estimates no effect.

    \b
    Example:
      cistore audit dag --exposure smoking --outcome weight --data cohort
    """
    with working_on(db) as store:
        found = store.audit(
            name,
            exposure=name_list(exposure),
            outcome=name_list(outcome),
            data=data,
            adjust=name_list(adjust),
            alpha=alpha,
            report=page,
            replace=replace,
        )
    emit(style, report.audit.audited(found))
