"""A document's way to its article: tokens, HTML with slots, finished HTML, and what is read from that."""

from msgspec.structs import replace

from mlblog.extensions.api import Stage
from mlblog.markup.cells.program import empty_program, mark_cells
from mlblog.markup.context import Context
from mlblog.markup.finished import FinishedHtml
from mlblog.markup.links import add_front_matter_pictures
from mlblog.markup.plain_text import reading_minutes
from mlblog.markup.raw_html import raw_html
from mlblog.markup.syntax.headings import settle_ids
from mlblog.model.article import Article, Outline, Rendered
from mlblog.runtime.values import with_updates


def compose(context: Context) -> Rendered:
    document = context.document
    context.results = replace(context.results, cells=tuple(with_updates(context.results.cells)))
    if document.dialect == "html":
        context.program = empty_program(document)
        context.html = raw_html(context, document.text.replace("\0", "\ufffd"))
    else:
        context.tokens = context.renderer.parse(document)
        context.program, problems = mark_cells(document, context.tokens)
        context.problems += problems
        _run_passes(context, "tokens")
        context.html = context.write(context.tokens)
    add_front_matter_pictures(context)
    _run_passes(context, "slots")
    heading_ids = settle_ids(context)
    context.html = context.fill(context.html)
    _run_passes(context, "html")

    context.tokens = []  # they take more memory than all that follows
    finished = FinishedHtml(context)
    anchors, headings = finished.anchors(), finished.headings(heading_ids)
    excerpt, summary = finished.excerpt(), finished.summary()
    text = finished.take_text()
    article = Article(
        html=finished.html,
        excerpt=excerpt.html,
        has_more=excerpt.has_more,
        summary=summary,
        text=text,
        headings=headings,
        minutes=reading_minutes(text, context.more_words),
        thumbnail=context.thumbnail,
        photos=tuple(context.photos),
        notebook_url=context.data.get("notebook_url", ""),
        features=tuple(sorted(context.features)),
        excerpt_features=excerpt.features,
        data=context.data,
    )
    outline = Outline(
        links=tuple(dict.fromkeys(context.links)),
        anchors=anchors,
        shared={topic: tuple(sorted(values)) for topic, values in context.shared.items()},
        notices=tuple(context.notices),
        problems=tuple(sorted(dict.fromkeys(context.problems), key=lambda each: (each.path, each.line))),
    )
    return Rendered(article, outline, context.files, context.derived, context.remembered)


def _run_passes(context: Context, stage: Stage) -> None:
    for wanted, run in context.renderer.markup.passes:
        if wanted == stage:
            context.line = 1
            run(context)
