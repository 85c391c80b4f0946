"""Code that is shown."""

from mlblog.cache import digest
from mlblog.markup.fence_info import FenceInfo
from mlblog.markup.writing.html import attributes_html, escape
from mlblog.markup.writing.links import link_html, resolve
from mlblog.markup.writing.page import Page
from mlblog.model.article import Target
from mlblog.yamltext import as_flag


def listing_html(page: Page, code: str, info: FenceInfo, link: Target | None = None) -> str:
    code = code.removesuffix("\n")
    html = (
        escape(code) if info.options.get("highlight") == "false" else _highlighted(page, code, info.language)
    )
    is_numbered = as_flag(info.options.get("line_number", page.document.style.line_numbers))
    if "line_threshold" in info.options and code.count("\n") < info.number("line_threshold", 0):
        is_numbered = False
    first = info.number("first_line", 1)
    if is_numbered or "mark" in info.options:
        html = _by_line(html, first, info)
    numbering = f' class="numbered" style="counter-reset:line {first - 1}"' if is_numbered else ""
    slot = page.slot(f'<pre{numbering} tabindex="0"><code>{html}</code></pre>', code)
    language = attributes_html({"data-lang": info.language})
    return f'<figure class="code"{language}>{_caption(page, info, link)}{slot.mark}</figure>\n'


def _highlighted(page: Page, code: str, language: str) -> str:
    key = digest(language, code)
    html = page.known_listings.get(key)
    if html is None:
        from mlblog.markup.highlight import highlight

        html = highlight(code, language)
    page.listings[key] = html
    return html


def _by_line(html: str, first: int, info: FenceInfo) -> str:
    lines = html.split("\n")
    marked = info.marked(range(first, first + len(lines)))
    return "".join(
        [
            f'<span class="line marked">{line}\n</span>'
            if number in marked
            else f'<span class="line">{line}\n</span>'
            for number, line in enumerate(lines, first)
        ]
    )


def _caption(page: Page, info: FenceInfo, link: Target | None) -> str:
    caption = escape(info.caption)
    if info.url:
        link = resolve(page, info.url)
    if link and info.link_text:
        caption = f"{caption} {link_html(page, link, escape(info.link_text), {})}".strip()
    elif link and not link.is_withheld:
        caption = link_html(page, link, caption or escape(info.url), {})
    return f"<figcaption>{caption}</figcaption>" if caption else ""


def diagram_html(page: Page, source: str) -> str:
    page.features.add("mermaid")
    return f'<pre class="mermaid">{page.slot(escape(source.strip())).mark}</pre>\n'
