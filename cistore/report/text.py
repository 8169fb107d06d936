"""Documents as lines for a terminal, which users' text never reaches as control codes."""

from collections.abc import Iterable, Iterator, Mapping

from cistore.model.cpt import Leaf, Tree
from cistore.model.spelling import assignments, label, printable
from cistore.report.document import Block, Drawing, Group, Items, Number, Section, Table

_INDENT = "  "
_LONGEST_RULE = 60
_LONGEST_ITEM = 96
# Of a text that is shortened, this much of the end stays.
_TAIL = 28
# Beyond this many states, a leaf lists only those that are possible.
_FEW_STATES = 4


def text_lines(blocks: Iterable[Block]) -> Iterator[str]:
    return (printable(line).rstrip() for line in _lines(blocks))


def shortened(text: object, most: int = _LONGEST_ITEM) -> str:
    whole, gap = str(text), " ... "
    return whole if len(whole) <= most else whole[: most - _TAIL - len(gap)] + gap + whole[-_TAIL:]


def _lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case str():
                yield block
            case Table():
                yield from _table(block)
            case Items(items, most, total):
                yield from (str(one) if most is None else shortened(one) for one in items[:most])
                yield from _more((total or len(items)) - len(items[:most]))
            case Drawing(tree):
                yield from _tree(tree)
            case Group(lead, inner):
                yield lead
                yield from (_INDENT + line for line in _lines(inner))
            case Section(title, inner):
                if lines := list(_lines(inner)):
                    yield ""
                    yield from _lines([Group(title, lines)]) if title else lines


def _more(count: int) -> Iterator[str]:
    if count:
        yield f"... and {count:,} more"


def _table(table: Table) -> Iterator[str]:
    """Aligned columns, with numbers to the right."""
    rows = table.rows[: table.most]
    texts = [[printable(_cell(cell)) for cell in row] for row in [table.header, *rows]]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    numeric = [
        all(row[i] is None or type(row[i]) in (int, float, Number) for row in rows)
        for i in range(len(table.header))
    ]
    texts.insert(1, ["─" * min(width, _LONGEST_RULE) for width in widths])
    for row in texts:
        gaps = [" " * (width - _width(text)) for width, text in zip(widths, row, strict=True)]
        cells = zip(row, gaps, numeric, strict=True)
        yield "  ".join(gap + text if right else text + gap for text, gap, right in cells)
    yield from _more(len(table.rows) - len(rows))


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}={_cell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_cell, value))}]"
    return str(value)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _tree(tree: Tree, indent: str = "") -> Iterator[str]:
    if isinstance(tree, Leaf):
        yield _distribution(tree)
        return
    for place, (state, branch) in enumerate(tree.branches.items(), 1):
        last = place == len(tree.branches)
        line = f"{indent}{'└─' if last else '├─'} {assignments([(tree.parent, state)])}"
        if isinstance(branch, Leaf):
            yield f"{line}  →  {_distribution(branch)}"
        else:
            yield line
            yield from _tree(branch, indent + ("   " if last else "│  "))


def _distribution(leaf: Leaf) -> str:
    few = len(leaf.distribution) <= _FEW_STATES
    return ", ".join(f"{label(s)}: {p:.4g}" for s, p in leaf.distribution.items() if p or few)
