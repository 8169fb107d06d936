"""Probabilities from a network."""

from cistore.model.results import Inference
from cistore.report.document import Number, Report, Section, Table


def inferred(result: Inference) -> Report:
    variables = list(result.rows[0].states)
    taken = "probability" in variables
    header = [*variables, f"p({', '.join(variables)})" if taken else "probability"]
    rows = [[*row.states.values(), row.probability] for row in result.rows]
    operations = {"with_csi": result.with_csi, "without_csi": result.without_csi}
    costs = [
        [way.replace("_csi", " CSI"), *(Number(f"{count:,}") for count in counts)]
        for way, counts in operations.items()
    ]
    return Report(
        [Table(header, rows), Section("", [Table(["", "multiplications", "additions"], costs)])],
        lambda: [dict(zip(header, row, strict=True)) for row in rows],
        lambda: {"rows": result.rows, "operations": operations},
        notes=result.notes,
    )
