"""The style sheet for Bootstrap's common classes and for columns' widths, on pages that use them."""

from mlblog.extensions import App, Context
from mlblog.patterns import regex

_STYLED = regex(r'class="(?:[^"]* )?(?:btn|g-col|d-none|text-(?:center|end|muted)|lead|float-|sized)\b')


def setup(app: App) -> None:
    app.add_pass(_ask_for_styles)


def _ask_for_styles(context: Context) -> None:
    if (context.document.dialect == "quarto" or "--widths" in context.html) and _STYLED.search(context.html):
        context.use("classes")
