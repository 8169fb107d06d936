"""Documents as HTML. Users' text reaches it only through `_text`."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from importlib.resources import files

from cistore.model.cpt import GroupedTree, Leaf
from cistore.model.findings import MARGIN
from cistore.model.spelling import printable
from cistore.report.document import (
    Block,
    Effects,
    Explorer,
    Group,
    Items,
    Proof,
    Section,
    Table,
    TreeDrawing,
)
from cistore.report.statistics import bound_text
from cistore.report.text import cell_text, distribution_text

# A page can scroll and filter, so it is cut only to keep its size down.
_MOST_ROWS = 2_000
# A notebook cannot, and pandas too shows this many rows.
_MOST_ROWS_IN_A_NOTEBOOK = 60
# A plot is read at a glance, so it has only the first effects.
MOST_PLOTTED = 20
# A table with no more rows than this is quicker to read than to filter.
_MOST_ROWS_UNFILTERED = 12
# The axis of a plot runs to these multiples of a small effect and of the largest bound, so that
# neither lies on its edge.
_ROOM_PAST_MARGIN = 1.5
_ROOM_PAST_BOUND = 1.05
# A picture is not shrunk below this share of its size, at which its text is still legible.
_LEAST_SCALE = 0.55


def page(title: str, blocks: Iterable[Block]) -> str:
    """One file, which may load nothing and run only its own script."""
    style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
        f"script-src 'sha256-{digest}'"
    )
    body = "\n".join(_Writer(is_page=True).blocks(blocks))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{_text(title)}</title>
<style>{style}</style>
</head>
<body><main>
<h1>{_text(title)}</h1>
{body}
</main>
<script>{script}</script>
</body>
</html>
"""


def fragment(blocks: Iterable[Block]) -> str:
    """For a notebook, which brings its own style. The classes keep it from reading $ as TeX."""
    body = "".join(_Writer(is_page=False).blocks(blocks))
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _text(value: object) -> str:
    return escape(printable(cell_text(value)))


class _Writer:
    def __init__(self, is_page: bool) -> None:
        self._is_page = is_page

    def _most(self, most: int | None) -> int:
        return _MOST_ROWS if self._is_page else most or _MOST_ROWS_IN_A_NOTEBOOK

    def blocks(self, blocks: Iterable[Block], level: int = 2) -> Iterator[str]:
        for block in blocks:
            match block:
                case str() if block:
                    yield f"<p>{_text(block)}</p>"
                case Table():
                    yield self._table(block)
                case Items(items, most, total) if items:
                    shown = items[: self._most(most)]
                    listed = "".join(f"<li>{_text(item)}</li>" for item in shown)
                    yield f'<ul class="items">{listed}</ul>'
                    yield _more((total or len(items)) - len(shown))
                case Proof(lines):
                    steps = (
                        f"<li>{_text(line)} <small>{_text(why)}</small></li>" for line, why in lines
                    )
                    yield f'<ol class="proof">{"".join(steps)}</ol>'
                case TreeDrawing(tree):
                    yield f'<div class="tree">{_tree(tree)}</div>'
                case Group(lead, inner):
                    inside = "".join(self.blocks(inner, level))
                    yield f'<p>{_text(lead)}</p><div class="group">{inside}</div>'
                case Section(title, inner):
                    if inside := "".join(self.blocks(inner, level + 1 if title else level)):
                        tag = f"h{level if self._is_page else 4}"
                        heading = f"<{tag}>{_text(title)}</{tag}>" if title else ""
                        yield f"<section>{heading}{inside}</section>"
                case Effects(rows) if rows:
                    yield _plot(block)
                case Explorer():
                    yield from self._explorer(block)

    def _table(self, table: Table) -> str:
        most = self._most(table.most)
        rows = table.rows[:most]
        classes = [' class="number"' if numeric else "" for numeric in table.numeric_columns(most)]
        names = [_text(name) for name in table.header]
        if self._is_page and len(rows) > 1:
            names = [f'<button type="button">{name}</button>' for name in names]
        head = "".join(
            f'<th scope="col"{kind}>{name}</th>' for name, kind in zip(names, classes, strict=True)
        )
        body = "".join(
            "<tr>"
            + "".join(
                f"<td{kind}>{_text(cell)}</td>" for cell, kind in zip(row, classes, strict=True)
            )
            + "</tr>"
            for row in rows
        )
        search = ""
        if self._is_page and len(rows) > _MOST_ROWS_UNFILTERED:
            hint = f"Filter {len(rows):,} rows"
            search = f'<input type="search" aria-label="{hint}" placeholder="{hint}">'
        whole = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        more = _more(len(table.rows) - len(rows))
        scrolled = f'<div class="scroll" tabindex="0">{whole}</div>'
        return f'<div class="table">{search}{scrolled}{more}</div>'

    def _explorer(self, explorer: Explorer) -> Iterator[str]:
        if explorer.picture:
            yield f'<figure class="scroll" tabindex="0">{_inline(explorer.picture)}</figure>'
        if not explorer.panels:
            return
        place = {panel.name: number for number, panel in enumerate(explorer.panels)}
        options = "".join(
            f'<option value="v{number}">{_text(name)}</option>' for name, number in place.items()
        )
        yield f'<p class="chooser"><label>Choose a variable <select>{options}</select></label></p>'
        for number, panel in enumerate(explorer.panels):
            links = "".join(
                _links(role, names, place) for role, names in panel.related.items() if names
            )
            inside = "".join(self.blocks(panel.blocks, level=4))
            yield f'<div class="panel" id="v{number}" tabindex="-1" hidden>'
            yield f"<h3>{_text(panel.name)}</h3>{links}{inside}</div>"


def _links(role: str, names: Iterable[str], place: Mapping[str, int]) -> str:
    links = (f'<a href="#v{place[name]}">{_text(name)}</a>' for name in names)
    return f"<p><b>{role}:</b> {', '.join(links)}</p>"


def _more(count: int) -> str:
    return f'<p class="more">... and {count:,} more</p>' if count else ""


def _inline(svg: str) -> str:
    """Graphviz has escaped its text. The picture shrinks with the page, but only so far."""
    svg = re.sub(r"(?s)<!--.*?-->", "", svg[svg.index("<svg") :])

    def sized(opening_tag: re.Match[str]) -> str:
        width = int(opening_tag[1])
        return f'<svg style="max-width:{width}pt;min-width:{width * _LEAST_SCALE:.0f}pt"'

    return re.sub(r'<svg width="(\d+)pt" height="\d+pt"', sized, svg, count=1)


def _tree(tree: GroupedTree) -> str:
    if isinstance(tree, Leaf):
        return f' <span class="leaf">{_text(distribution_text(tree))}</span>'
    branches = zip(tree.captions(), tree.branches.values(), strict=True)
    items = "".join(f"<li>{_text(caption)}{_tree(branch)}</li>" for caption, branch in branches)
    return f"<ul>{items}</ul>"


def _plot(effects: Effects) -> str:
    rows = effects.rows[:MOST_PLOTTED]
    bounds = (_ROOM_PAST_BOUND * row.at_most for row in rows)
    widest = min(max(_ROOM_PAST_MARGIN * MARGIN, *bounds), 1)
    lines = []
    for name, effect, at_most, verdict in rows:
        dot, end, small = (
            f"{100 * min(value / widest, 1):.1f}%" for value in (effect, at_most, MARGIN)
        )
        figures = f"{effect:.2f}, at most {bound_text(at_most)}"
        if verdict:
            figures += f": {_text(verdict)}"
        lines.append(
            f'<li class="{_text(verdict)}"><span>{_text(name)}</span>'
            f'<span class="track" style="--dot:{dot};--end:{end};--small:{small}"><i></i></span>'
            f"<span>{figures}</span></li>"
        )
    key = (
        "A dot is the effect, from 0 to 1, and its line ends at the 95% upper bound. "
        f"The dashed line is at {MARGIN}."
    )
    more = _more(len(effects.rows) - len(rows))
    return f'<ul class="plot">{"".join(lines)}</ul>{more}<p class="more">{key}</p>'
