"""Blocks as HTML, for a page or for a notebook."""

from collections.abc import Iterable, Iterator, Sequence

from cistore.model.cpt import GroupedTree, Leaf, cases_text, leaves_of
from cistore.model.findings import MARGIN
from cistore.model.spelling import printable
from cistore.report import markup
from cistore.report.document import (
    Block,
    Effects,
    Group,
    Items,
    Neighbour,
    Neighbours,
    Proof,
    Section,
    Share,
    Table,
    TreeDrawing,
)
from cistore.report.markup import text
from cistore.report.statistics import bound_text
from cistore.report.text import distribution_text

# A page can scroll and filter, so it is cut only to keep its size down.
_MOST_ROWS = 20_000
# A notebook and paper cannot, and pandas too shows this many rows.
_MOST_ROWS_UNSCROLLED = 60
# A plot is read at a glance, so it has only the first effects.
_MOST_PLOTTED = 20
# A table with no more rows than this is quicker to read than to filter.
_MOST_ROWS_UNFILTERED = 12
# The axis of a plot runs to these multiples of a small effect and of the largest bound, so that
# neither lies on its edge.
_ROOM_PAST_MARGIN = 1.5
_ROOM_PAST_BOUND = 1.05


def fragment(blocks: Iterable[Block]) -> str:
    """For a notebook, which brings its own style. The classes keep it from reading $ as TeX."""
    body = "".join(_Writer(is_page=False).blocks(blocks, level=4))
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def on_page(blocks: Iterable[Block], level: int = 2) -> str:
    """For a page's style and script. `level` is that of the headings."""
    return "\n".join(_Writer(is_page=True).blocks(blocks, level))


class _Writer:
    def __init__(self, is_page: bool) -> None:
        self._is_page = is_page

    def _most(self, most: int | None) -> int:
        return _MOST_ROWS if self._is_page else most or _MOST_ROWS_UNSCROLLED

    def blocks(self, blocks: Iterable[Block], level: int) -> Iterator[str]:
        for block in blocks:
            match block:
                case str() if block:
                    yield f"<p>{text(block)}</p>"
                case Table():
                    yield self._table(block)
                case Items(items, most, total) if items:
                    shown = items[: self._most(most)]
                    listed = "".join(f"<li>{text(item)}</li>" for item in shown)
                    yield f'<ul class="items">{listed}</ul>'
                    yield _more((total or len(items)) - len(shown))
                case Proof(lines):
                    steps = (
                        f"<li>{text(line)} <small>{text(why)}</small></li>" for line, why in lines
                    )
                    yield f'<ol class="proof">{"".join(steps)}</ol>'
                case TreeDrawing(tree):
                    yield self._tree(tree)
                case Group(lead, inner):
                    inside = "".join(self.blocks(inner, level))
                    yield f'<p>{text(lead)}</p><div class="group">{inside}</div>'
                case Section():
                    yield from self._section(block, level)
                case Effects(rows) if rows:
                    yield _plot(block)
                case Neighbours(others) if others:
                    yield f'<ul class="neighbours">{"".join(map(_neighbour, others))}</ul>'

    def _section(self, section: Section, level: int) -> Iterator[str]:
        title = section.title
        if not (inside := "".join(self.blocks(section.blocks, level + bool(title)))):
            return
        heading = f"<h{level}>{text(title)}</h{level}>" if title else ""
        anchor = f' id="{markup.anchor_of(title)}"' if title and level == 2 else ""
        if section.is_folded:
            yield f"<details{anchor}><summary>{heading}</summary>{inside}</details>"
        else:
            yield f"<section{anchor}>{heading}{inside}</section>"

    def _table(self, table: Table) -> str:
        most = self._most(table.most)
        rows, printed = table.rows[:most], table.most or _MOST_ROWS_UNSCROLLED
        classes = [
            ' class="number"' if is_numeric else ' class="statement"' * (name == "statement")
            for name, is_numeric in zip(table.header, table.numeric_columns(most), strict=True)
        ]
        names = [text(name) for name in table.header]
        if self._is_page and len(rows) > 1:
            names = [f'<button type="button">{name}</button>' for name in names]
        head = "".join(
            f'<th scope="col"{kind}>{name}</th>' for name, kind in zip(names, classes, strict=True)
        )
        body = "".join(
            ("<tr>" if place < printed else '<tr class="unprinted">') + self._cells(row, classes)
            for place, row in enumerate(rows)
        )
        search, more = "", _more(len(table.rows) - len(rows))
        if self._is_page and len(rows) > _MOST_ROWS_UNFILTERED:
            hint = f"Filter {len(rows):,} rows"
            search = f'<input type="search" aria-label="{hint}" placeholder="{hint}">'
        if len(rows) > printed:
            more += f'<p class="more printed">The file has {len(rows) - printed:,} more rows.</p>'
        whole = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        scrolled = f'<div class="scroll" tabindex="0">{whole}</div>'
        return f'<div class="table">{search}{scrolled}{more}</div>'

    def _cells(self, row: Sequence[object], classes: Sequence[str]) -> str:
        """Closing tags are optional, and would be a fifth of a large page."""
        return "".join(
            f"<td{kind}>{_share(cell) if self._is_page and isinstance(cell, Share) else text(cell)}"
            for cell, kind in zip(row, classes, strict=True)
        )

    def _tree(self, tree: GroupedTree) -> str:
        """A page's script draws each leaf's bar, once the tree is shown."""
        states = markup.data([*map(printable, next(leaves_of(tree)).distribution)])
        return f"<div class=\"tree\" data-states='{states}'>{self._branches(tree)}</div>"

    def _branches(self, tree: GroupedTree) -> str:
        if isinstance(tree, Leaf):
            return _leaf(tree) if self._is_page else f" → {text(distribution_text(tree))}"
        branches = zip(tree.captions(), tree.branches.values(), strict=True)
        items = (
            f"<li>{text(caption)}{self._branches(branch)}</li>" for caption, branch in branches
        )
        return f"<ul>{''.join(items)}</ul>"


def _leaf(leaf: Leaf) -> str:
    if leaf.cases == 0:
        return " <small>no cases</small>"
    cases = "" if leaf.cases is None else f" <small>{cases_text(leaf)}</small>"
    digits = ".4g" if leaf.cases is None else ".3f"
    shares = " ".join(f"{p:{digits}}" for p in leaf.distribution.values())
    return f'{cases}<div class="bar" data-shares="{shares}"></div>'


def _share(share: Share) -> str:
    return f'<span class="share" style="--share:{share}">{share}</span>' if share else ""


def _neighbour(neighbour: Neighbour) -> str:
    link = f'<a href="{markup.address_of(neighbour.name)}">{markup.plain(neighbour.name)}</a>'
    effect = _share(neighbour.effect) if neighbour.effect else ""
    return f"<li><bdi>{link}</bdi>{effect}<small>{text(neighbour.remark)}</small></li>"


def _more(count: int) -> str:
    return f'<p class="more">... and {count:,} more</p>' if count else ""


def _plot(effects: Effects) -> str:
    rows = effects.rows[:_MOST_PLOTTED]
    bounds = (_ROOM_PAST_BOUND * row.at_most for row in rows)
    widest = min(max(_ROOM_PAST_MARGIN * MARGIN, *bounds), 1)
    lines = []
    for name, effect, at_most, verdict in rows:
        dot, end, small = (
            f"{100 * min(value / widest, 1):.1f}%" for value in (effect, at_most, MARGIN)
        )
        lines.append(
            f'<li class="{markup.plain(verdict)}"><span>{text(name)}</span>'
            f'<span class="track" style="--dot:{dot};--end:{end};--small:{small}"><i></i></span>'
            f"<span>{effect:.2f}, at most {bound_text(at_most)}: {text(verdict)}</span></li>"
        )
    key = (
        "A dot is the effect, from 0 to 1, and its line ends at the 95% upper bound. "
        f"The dashed line is at {MARGIN}."
    )
    more = _more(len(effects.rows) - len(rows))
    return f'<ul class="plot">{"".join(lines)}</ul>{more}<p class="more">{key}</p>'
