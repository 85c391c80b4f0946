"""A cell: its code, then its outputs in order, as figures, tables and sliders where its options ask."""

import json
from collections.abc import Sequence
from itertools import groupby

from mlblog.markup.attributes import reference_kind
from mlblog.markup.cell_options import CellOptions
from mlblog.markup.fence_info import FenceInfo
from mlblog.markup.parser import parse_fragment
from mlblog.markup.program import CellSource
from mlblog.markup.writing.html import attributes_html, escape
from mlblog.markup.writing.links import plain_text
from mlblog.markup.writing.listings import listing_html
from mlblog.markup.writing.numbering import columns_html, open_figure, part_name
from mlblog.markup.writing.outputs import PLOTLY_DIV, output_html
from mlblog.markup.writing.page import Page
from mlblog.markup.writing.values import result_of
from mlblog.model.cells import CellResult, Output


def cell_html(page: Page, cell: CellSource) -> str:
    options = cell.options
    if not options.include:
        return ""
    if cell.index is None:
        result: CellResult | None = (page.document.stored_outputs or {}).get(page.line, CellResult(()))
    else:
        result = result_of(page, cell.index)
    code = _code(page, cell) if options.echo and cell.code.strip() else ""
    # An anchor for a label that numbers nothing.
    anchor = "" if reference_kind(options.label) else page.claim(options.label)
    outputs = _pending(page, options) if result is None else _outputs(page, options, result)
    if result and not (code or outputs):
        return f"<span{attributes_html({'id': anchor})}></span>" if anchor else ""
    index = "" if cell.index is None else str(cell.index)
    attributes = {"class": "cell" if result else "cell pending", "id": anchor, "data-cell": index}
    if options.output == "asis":
        return (
            f"<div{attributes_html(attributes)}>{code}</div>\n" if code or anchor or not result else ""
        ) + outputs
    return f"<div{attributes_html(attributes)}>{code}{outputs}</div>\n"


def _code(page: Page, cell: CellSource) -> str:
    options = cell.options
    numbers = options.code_line_numbers
    shown = {"line_number": str(bool(numbers))} | ({"mark": numbers} if isinstance(numbers, str) else {})
    info = FenceInfo(cell.language, caption=options.filename, options=shown)
    listing = listing_html(page, cell.code.strip("\n").rstrip(), info)
    if not options.code_fold:
        return listing
    summary = page.markdown(options.code_summary) or escape(page.string("code"))
    state = " open" if options.code_fold == "show" else ""
    return f'<details class="code-fold"{state}><summary>{summary}</summary>{listing}</details>\n'


def _pending(page: Page, options: CellOptions) -> str:
    """The frames of a running cell's figures, so that references to them hold meanwhile."""
    captions = options.fig_cap or options.tbl_cap
    if not options.output or not (captions or reference_kind(options.label)):
        return ""
    blanks = [Output("markdown")] * max(len(captions), len(options.fig_subcap), 1)
    return _framed(page, options, blanks, captions)


def _outputs(page: Page, options: CellOptions, result: CellResult) -> str:
    runs = [_shown(options, run) for run in result.runs] if options.output else []
    if not any(runs):
        return ""
    if options.slider and len(runs) > 1:
        return _slider(page, options, runs)
    outputs = runs[0]
    is_table = reference_kind(options.label) == "table" or (bool(options.tbl_cap) and not options.fig_cap)
    captions = options.tbl_cap if is_table else options.fig_cap
    has_frame = bool(captions or options.fig_subcap or reference_kind(options.label))
    places = _places(outputs, is_table, has_frame or options.layout_ncol > 1)
    if not places or not (has_frame or options.layout_ncol > 1):
        return _in_order(page, options, outputs)
    if len(captions) > 1 and not options.layout_ncol:
        return _each_framed(page, options, outputs, places, captions)
    # What shares a frame is gathered where the last of it came.
    parts, chosen = [outputs[place] for place in places], set(places)
    before = [output for place, output in enumerate(outputs[: places[-1]]) if place not in chosen]
    return (
        _in_order(page, options, before)
        + _framed(page, options, parts, captions)
        + _in_order(page, options, outputs[places[-1] + 1 :])
    )


def _shown(options: CellOptions, run: Sequence[Output]) -> list[Output]:
    outputs = [output for output in run if options.warning or output.kind != "stderr"]
    if options.output != "asis":
        return outputs
    merged: list[Output] = []
    for is_markdown, group in groupby(outputs, lambda output: output.kind in ("stdout", "text", "markdown")):
        if is_markdown:
            texts = (part.text if part.kind == "stdout" else f"\n\n{part.text}\n\n" for part in group)
            merged.append(Output("markdown", "".join(texts)))
        else:
            merged += group
    return merged


def _places(outputs: list[Output], is_table: bool, must_find: bool) -> list[int]:
    """Which outputs a caption is about: the pictures or the tables, else the nearest thing to them."""
    pictures = [
        i for i, out in enumerate(outputs) if out.kind in ("image", "animation") or PLOTLY_DIV in out.text
    ]
    rich = [i for i, output in enumerate(outputs) if output.kind in ("html", "markdown", "latex")]
    text = [i for i, output in enumerate(outputs) if output.kind in ("text", "stdout")] if is_table else []
    return ((rich or pictures) if is_table else (pictures or rich)) or text[-1:] if must_find else []


def _nth(texts: Sequence[str], index: int) -> str:
    return texts[index] if index < len(texts) else ""


def _plain(page: Page, caption: str) -> str:
    tokens = parse_fragment(page.document, caption, page.line, inline=True) if caption else []
    return plain_text(tokens[0].children) if tokens else ""


def _one(page: Page, options: CellOptions, output: Output, index: int, caption: str = "") -> str:
    if options.output == "asis" and output.kind == "markdown":
        return page.markdown(output.text, inline=False)
    alt = _nth(options.fig_alt, index if len(options.fig_alt) > 1 else 0) or _plain(page, caption)
    return output_html(page, output, options.label, alt)


def _in_order(page: Page, options: CellOptions, outputs: Sequence[Output], caption: str = "") -> str:
    parts, pictures = [], 0
    for output in outputs:
        html = _one(page, options, output, pictures, caption)
        pictures += output.kind in ("image", "animation")
        parts.append(f'<figure class="figure">{html}</figure>\n' if output.kind == "image" else html)
    return "".join(parts)


def _part(page: Page, options: CellOptions, output: Output, index: int, caption: str) -> str:
    """One of a cell's several figures: `fig-x-2`."""
    label = f"{options.label}-{index + 1}" if reference_kind(options.label) else ""
    figure = open_figure(page, label, is_table=bool(options.tbl_cap))
    figure.name = figure.name or (part_name(index) if options.fig_subcap else "")
    return figure.html(_one(page, options, output, index, caption), page.markdown(caption))


def _each_framed(
    page: Page, options: CellOptions, outputs: list[Output], places: list[int], captions: Sequence[str]
) -> str:
    ranks = {place: rank for rank, place in enumerate(places)}
    return "".join(
        _part(page, options, output, ranks[place], _nth(captions, ranks[place]))
        if place in ranks
        else _in_order(page, options, [output])
        for place, output in enumerate(outputs)
    )


def _framed(page: Page, options: CellOptions, parts: list[Output], captions: Sequence[str]) -> str:
    label = options.label if reference_kind(options.label) else ""
    if len(captions) > 1 or not (captions or label or options.fig_subcap):
        figures = (_part(page, options, part, i, _nth(captions, i)) for i, part in enumerate(parts))
        return columns_html("".join(figures), options.layout_ncol)
    figure, caption = (
        open_figure(page, label, is_table=not options.fig_cap and bool(options.tbl_cap)),
        _nth(captions, 0),
    )
    if options.fig_subcap:
        outer, page.figure = page.figure, figure.name
        content = [_part(page, options, part, i, _nth(options.fig_subcap, i)) for i, part in enumerate(parts)]
        page.figure = outer
    else:
        content = [_one(page, options, part, i, caption) for i, part in enumerate(parts)]
    return figure.html(columns_html("".join(content), options.layout_ncol), page.markdown(caption))


def _slider(page: Page, options: CellOptions, runs: list[list[Output]]) -> str:
    caption = _nth(options.fig_cap or options.tbl_cap, 0)
    label = options.label if reference_kind(options.label) else ""
    figure = open_figure(page, label, is_table=not options.fig_cap and bool(options.tbl_cap))
    controls = "".join(_control(name, [str(value) for value in values]) for name, values in options.slider)
    frames = "".join(
        f'<div class="slider-frame"{" hidden" if index else ""}>'
        f"{columns_html(_in_order(page, options, run, caption), options.layout_ncol)}</div>\n"
        for index, run in enumerate(runs)
    )
    slider = f'<div class="slider"><div class="slider-controls">{controls}</div>\n{frames}</div>\n'
    return figure.html(slider, page.markdown(caption)) if caption or label else slider


def _control(name: str, values: list[str]) -> str:
    return (
        f"<label>{escape(name)} = <output>{escape(values[0])}</output>"
        f'<input type="range" min="0" max="{len(values) - 1}" value="0"'
        f' data-values="{escape(json.dumps(values, ensure_ascii=False))}"></label>'
    )
