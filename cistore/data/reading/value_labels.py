"""Columns of codes with labels, as Stata, SPSS and R's haven keep them."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cistore.data.coding.states import in_order_of_value
from cistore.data.coding.variables import FEW_STATES
from cistore.model.dataset import Scale
from cistore.model.raw import RawColumn
from cistore.model.spelling import assignments, label
from cistore.usage import option


class Labelled(NamedTuple):
    """A column with its labels as its states, or else with a note that lists them."""

    column: RawColumn
    note: str | None = None


def with_labels(
    column: RawColumn, labels: Mapping[str, str], is_ordinal: bool, missing: Collection[str]
) -> Labelled:
    """`labels` are by code. The codes that the user calls `missing` keep their spelling."""
    used = {code: labels[code] for code in labels if code in column.texts}
    if not used:
        return Labelled(column)
    is_all_labelled = len(used) == len(column.texts)
    if not is_all_labelled and len(column.texts) > FEW_STATES:
        note = (
            f"{label(column.name)} is read as numbers, though some are codes with labels: "
            f"{assignments(used.items())}. Name those that mark missing values with "
            f"{option('missing')}."
        )
        return Labelled(column, note)
    # Labels on only some values, as on the ends of a rating, leave the numbers their order.
    scale = Scale.ORDINAL if is_ordinal or not is_all_labelled else Scale.CATEGORICAL
    codes = in_order_of_value(labels if is_all_labelled else column.texts)
    uses = Counter(labels.get(code, code).strip() for code in codes)
    states = {}
    for code in codes:
        text = labels.get(code, code).strip()
        distinct = text if text and uses[text] == 1 else f"{text} ({code})"
        states[code] = code if code in missing else distinct
    named = column.respelled([states[code] for code in column.texts])
    return Labelled(named.with_levels(states.values(), scale))
