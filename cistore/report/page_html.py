"""A page as one HTML file, which may load nothing and run only its own script."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

from cistore.report import markup
from cistore.report.document import Block, Caution, Page, Section
from cistore.report.figure import figure
from cistore.report.html import on_page
from cistore.version import VERSION

_SCRIPTS = ("tables.js", "bars.js", "layout.js", "figure.js")


def html_of(page: Page) -> str:
    """The whole text of the file."""
    style, script = _asset("page.css"), '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
        f"script-src 'sha256-{digest}'"
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{markup.plain(page.title)}</title>
<style>{style}</style>
</head>
<body><main>
<h1>{markup.text(page.title)}</h1>
<div class="opening">
<div class="lead">{_lead(page.lead)}</div>
{figure(page.diagram) if page.diagram else ""}
{"".join(_panel(name, blocks) for name, blocks in page.panels.items())}
</div>
{on_page(page.body)}
<footer>Written by cistore {VERSION}.</footer>
</main>
<script>{script}</script>
</body>
</html>
"""


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


def _lead(blocks: Sequence[Block]) -> str:
    found = on_page([Section("What was found", [b for b in blocks if not isinstance(b, Caution)])])
    cautions = "".join(_caution(block) for block in blocks if isinstance(block, Caution))
    if not cautions:
        return found
    return (
        f'{found}<section class="cautions"><h2>What not to trust</h2><ul>{cautions}</ul></section>'
    )


def _caution(caution: Caution) -> str:
    link = f' <a href="#{markup.anchor_of(caution.section)}">Details</a>' if caution.section else ""
    return f"<li>{markup.text(caution)}{link}</li>"


def _panel(name: str, blocks: Sequence[Block]) -> str:
    return (
        f'<section class="panel" data-address="{markup.address_of(name)}" tabindex="-1" hidden>'
        f'<a class="close" href="#overview">Back to the overview</a>'
        f"<h2><bdi>{markup.plain(name)}</bdi></h2>{on_page(blocks, level=3)}</section>\n"
    )
