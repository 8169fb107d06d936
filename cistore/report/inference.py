"""Probabilities from a network."""

import math
from collections.abc import Iterator

import numpy as np

from cistore.model.results import Inference
from cistore.model.spelling import assignments
from cistore.report.document import Block, Number, Record, Report, Section, Table

# The most probable states of more variables than this are listed down the page.
_MOST_ACROSS = 6
# A log-probability this near 0 is rounding: the evidence is certain, or there is none.
_LOG_ROUNDING = 1e-12
# Near e to this power, a double starts to lose digits, so only the order of magnitude is shown.
_LEAST_LOG_SHOWN = -700


def inferred(result: Inference, with_counts: bool = False) -> Report:
    """The report of `infer`. `with_counts` adds the arithmetic that it takes with and without the
    CSIs."""
    return Report(
        _blocks(result, with_counts),
        lambda: _records(result),
        lambda: _data(result),
        (),
        result.notes,
    )


def _records(result: Inference) -> list[Record]:
    if result.probabilities is not None:
        names = [f"p({assignments(column.items())})" for column in result.columns]
        cases = zip(
            _rows_of_cases(result),
            _known(np.ravel(result.evidence_probability).tolist()),
            strict=True,
        )
        records = [
            {"case": number, **dict(zip(names, row, strict=True)), "evidence_probability": evidence}
            for number, (row, evidence) in enumerate(cases, 1)
        ]
        if not result.unknown_states:
            return list(records)
        return [
            {**record, "note": result.unknown_states.get(row)} for row, record in enumerate(records)
        ]
    if not result.rows:
        return [
            {"variable": name, "state": state, "probability": p}
            for name, marginal in result.marginals.items()
            for state, p in marginal.items()
        ]
    variables = list(result.rows[0].states)
    heading = f"p({', '.join(variables)})" if "probability" in variables else "probability"
    return [{**row.states, heading: row.probability} for row in result.rows]


def _rows_of_cases(result: Inference) -> list[list[float | None]]:
    rows = [] if result.probabilities is None else result.probabilities.tolist()
    return [_known(row) for row in rows]


def _known(probabilities: list[float]) -> list[float | None]:
    """None takes the place of NaN, which an impossible case has."""
    return [None if math.isnan(p) else p for p in probabilities]


def _data(result: Inference) -> Record:
    data: dict[str, object] = {"rows": result.rows, "operations": result.operations}
    if result.probabilities is not None:
        possible = result.possible.tolist()
        data = {
            "columns": result.columns,
            "probabilities": _rows_of_cases(result),
            "possible": possible,
            "unknown_states": result.unknown_states,
        }
    elif not result.rows:
        data = {"marginals": result.marginals}
    for name in ("evidence_probability", "log_evidence_probability"):
        value = np.asarray(getattr(result, name)).tolist()
        data[name] = _known(value) if isinstance(value, list) else value
    return data


def _blocks(result: Inference, with_counts: bool) -> Iterator[Block]:
    if len(result.rows) == 1 and len(result.rows[0].states) > _MOST_ACROSS:
        yield Table(["variable", "state"], list(result.rows[0].states.items()))
        yield Section(
            "", [f"Together these states have probability {result.rows[0].probability:.6g}."]
        )
    elif records := _records(result):
        yield Table(list(records[0]), [list(record.values()) for record in records])
    logarithm = result.log_evidence_probability
    if isinstance(logarithm, float) and abs(logarithm) > _LOG_ROUNDING:
        if logarithm > _LEAST_LOG_SHOWN:
            shown = f"{math.exp(logarithm):.6g}"
        else:
            shown = f"about 1e{logarithm / math.log(10):.0f}"
        yield Section("", [f"The evidence has probability {shown}."])
    if with_counts:
        costs = []
        for way, counts in result.operations.items():
            cells = [Number(f"{count:,}") for count in counts] if counts else ["too many"] * 2
            costs.append([way.replace("_csi", " CSI"), *cells])
        yield Section("", [Table(["", "multiplications", "additions"], costs)])
