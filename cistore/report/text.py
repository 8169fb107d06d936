"""Documents as lines for a terminal, which users' text never reaches as control codes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from cistore.model.cpt import GroupedTree, Leaf, cases_text
from cistore.model.spelling import NAME, label, printable
from cistore.report.document import Block, Group, Items, Proof, Section, Table, TreeDrawing

_INDENT = "  "
# The rule under a heading stops here, so that one long cell does not make it wrap.
_LONGEST_RULE = 60
# The reasons of a proof line up at most this far right, even if one statement is longer.
_WIDEST_STEP = 48
# A graph's own statement can list a thousand variables. Of a list of over 16, these 8 stay.
_LONG_LIST = re.compile(rf"(?<![^\s{{])((?:{NAME}, ){{7}}{NAME})((?:, {NAME}){{9,}})(?![^\s,}}])")
# Beyond this many states, a leaf lists only those that are possible.
_FEW_STATES = 4


def text_lines(blocks: Iterable[Block]) -> Iterator[str]:
    """The lines without their ends, and with any control codes spelled out."""
    return (printable(line).rstrip() for line in _lines(blocks))


def shortened(texts: Iterable[object]) -> list[str]:
    """With the end of each long list of names only counted. No name is cut, and texts that would
    then look the same stay whole."""

    def counted_end(names: re.Match[str]) -> str:
        return f"{names[1]} and {len(re.findall(NAME, names[2])):,} more"

    wholes = [*map(str, texts)]
    short = {whole: _LONG_LIST.sub(counted_end, whole) for whole in wholes}
    uses = Counter(short.values())
    return [short[whole] if uses[short[whole]] == 1 else whole for whole in wholes]


def _lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case str():
                yield block
            case Proof(lines):
                yield from _proof(lines)
            case Table():
                yield from _table(block)
            case Items(items, most, total):
                shown = items[:most]
                yield from map(str, shown) if most is None else shortened(shown)
                yield from _more((total or len(items)) - len(shown))
            case TreeDrawing(tree, most):
                yield from _tree(tree, most)
            case Group(lead, inner):
                yield lead
                yield from (_INDENT + line for line in _lines(inner))
            case Section(title, inner):
                if inside := list(_lines(inner)):
                    yield ""
                    yield from _lines([Group(title, inside)]) if title else inside


def _proof(lines: Sequence[tuple[object, str]]) -> Iterator[str]:
    width = min(max(len(str(statement)) for statement, _ in lines), _WIDEST_STEP)
    for number, (statement, reason) in enumerate(lines, 1):
        yield f"{number:>3}. {statement!s:<{width}}  {reason}"


def _more(count: int) -> Iterator[str]:
    if count:
        yield f"... and {count:,} more"


def _table(table: Table) -> Iterator[str]:
    """Aligned columns, with numbers to the right."""
    rows = table.rows[: table.most]
    texts = [[printable(cell_text(cell)) for cell in row] for row in [table.header, *rows]]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    numeric = table.numeric_columns(table.most)
    texts.insert(1, ["─" * min(width, _LONGEST_RULE) for width in widths])
    for row in texts:
        gaps = [" " * (width - _width(text)) for width, text in zip(widths, row, strict=True)]
        cells = zip(row, gaps, numeric, strict=True)
        yield "  ".join(gap + text if right else text + gap for text, gap, right in cells)
    yield from _more(len(table.rows) - len(rows))


def cell_text(value: object) -> str:
    """A value as a table shows it. None is empty, and a float has six significant digits."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}={cell_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(cell_text, value))}]"
    return str(value)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _tree(tree: GroupedTree, most_states: int | None, indent: str = "") -> Iterator[str]:
    if isinstance(tree, Leaf):
        yield distribution_text(tree, most_states)
        return
    branches = zip(tree.captions(most_states), tree.branches.values(), strict=True)
    for place, (caption, branch) in enumerate(branches, 1):
        last = place == len(tree.branches)
        line = f"{indent}{'└─' if last else '├─'} {caption}"
        if isinstance(branch, Leaf):
            yield f"{line}  →  {distribution_text(branch, most_states)}"
        else:
            yield line
            yield from _tree(branch, most_states, indent + ("   " if last else "│  "))


def distribution_text(leaf: Leaf, most_states: int | None = None) -> str:
    """Such as `yes: 0.3, no: 0.7`. Of many states, it lists only the `most_states` likeliest, and
    none that is impossible."""
    few = len(leaf.distribution) <= _FEW_STATES
    shown = {state: p for state, p in leaf.distribution.items() if p or few}
    likeliest = sorted(shown, key=lambda state: -shown[state])[: None if few else most_states]
    digits = ".4g" if leaf.cases is None else ".2f"
    texts = [f"{label(state)}: {p:{digits}}" for state, p in shown.items() if state in likeliest]
    text = ", ".join(texts if len(likeliest) == len(shown) else [*texts, "..."])
    return text if leaf.cases is None else f"{text}  ({cases_text(leaf)})"
