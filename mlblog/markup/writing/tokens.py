"""Walk the tokens once, handing each to what writes it."""

from collections.abc import Callable, Sequence

from markdown_it.token import Token

from mlblog.markup.writing import blocks, divs, footnotes, inline, tags
from mlblog.markup.writing.formulas import tie_punctuation, write_formula
from mlblog.markup.writing.headings import write_heading
from mlblog.markup.writing.html import attributes_html, escape
from mlblog.markup.writing.numbering import write_reference
from mlblog.markup.writing.page import Page
from mlblog.markup.writing.values import write_code_span


def write_tokens(page: Page, tokens: Sequence[Token]) -> str:
    parts = []
    index, count = 0, len(tokens)
    while index < count:
        token = tokens[index]
        kind = token.type
        if token.map and not page.is_in_fragment:
            page.line = token.map[0] + 1
        if kind == "text":
            follows_formula = index and tokens[index - 1].type == "math"
            parts.append(
                inline.text_html(
                    page, tie_punctuation(page, token.content) if follows_formula else token.content
                )
            )
        elif write_leaf := _LEAVES.get(kind):
            parts.append(write_leaf(page, token))
        elif write_container := _CONTAINERS.get(kind):
            start, index = index, _closer(tokens, index)
            parts.append(write_container(page, token, tokens[start + 1 : index]))
        elif token.tag == "br":
            parts.append(inline.break_html(page, tokens, index))
        elif token.nesting < 0:
            parts.append(f"</{token.tag}>\n" if token.block else f"</{token.tag}>")
        elif token.attrs:
            parts.append(f"<{token.tag}{attributes_html({k: str(v) for k, v in token.attrs.items()})}>")
        else:
            parts.append(f"<{token.tag}>")
        index += 1
    return "".join(parts)


def _closer(tokens: Sequence[Token], index: int) -> int:
    depth = 1
    while depth:
        index += 1
        depth += tokens[index].nesting
    return index


_LEAVES: dict[str, Callable[[Page, Token], str]] = {
    "inline": lambda page, token: write_tokens(page, token.children or ()),
    "text_special": lambda page, token: escape(token.content),
    "math": write_formula,
    "code_inline": write_code_span,
    "image": inline.write_image,
    "cross_reference": write_reference,
    "shortcode": tags.write_shortcode,
    "html_inline": tags.write_html,
    "html_block": tags.write_html,
    "fence": blocks.write_fence,
    "code_block": blocks.write_indented_code,
    "footnote_ref": footnotes.write_footnote_mark,
    "footnote_anchor": footnotes.write_way_back,
}
# Each is given its opening token and the tokens inside it.
_CONTAINERS: dict[str, Callable[[Page, Token, Sequence[Token]], str]] = {
    "paragraph_open": blocks.write_paragraph,
    "heading_open": write_heading,
    "list_item_open": blocks.write_item,
    "table_open": blocks.write_table,
    "th_open": blocks.write_header_cell,
    "link_open": inline.write_link,
    "span_open": inline.write_span,
    "tag_open": tags.write_tag,
    "div_open": divs.write_div,
    "alert_open": divs.write_alert,
    "footnote_block_open": footnotes.write_footnotes,
}
