"""LaTeX's `\\begin{theorem}` and its kin, read as the divs that Quarto has for them."""

import re
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from mlblog.markup.attributes import THEOREM_KINDS
from mlblog.markup.dispatch import starts_with
from mlblog.markup.latex import argument, body_of, environment_at, resume_after
from mlblog.markup.nesting import push_blocks
from mlblog.markup.syntax.latex_text import KEPT, LatexText
from mlblog.markup.syntax.messages import message_token
from mlblog.patterns import regex

KINDS = (*THEOREM_KINDS.values(), "proof", "assumption", "axiom", "claim", "fact", "observation", "problem")
UNNUMBERED = ("proof", "remark", "solution")  # unless they have a label

_ENVIRONMENTS = THEOREM_KINDS | {kind: kind for kind in KINDS}
_ENVIRONMENTS |= {"prop": "proposition", "defn": "definition", "rmk": "remark", "conj": "conjecture"}
_OPENER = regex(r"\\begin\{([A-Za-z]+)\*?\}")
# A lone `%` after a number is Markdown's percent sign.
_COMMENT = regex(rf"(?s:{KEPT})|\\.|(?P<comment>^[ \t]*+%.*+\n?|(?<!\d)(?<!\d )%(?!\}})(?<!\{{%).*+)", re.M)
_STRUCTURE = regex(
    rf"{KEPT}|\\label\{{(?P<label>[^{{}}\n]+)\}}|\\(?P<item>item)\b(?:\[(?P<mark>[^\]\n]*+)\])?[ \t]*+"
    r"|\\(?P<edge>begin|end)\{(?P<name>[A-Za-z]+)\*?\}(?P<option>\[[^\]\n]*+\])?|(?P<line>\n[ \t]*+)",
    re.S,
)
_BULLETS = {"itemize": "-  ", "enumerate": "1. ", "description": "-  "}
_MARKDOWN_BLOCK = regex(r"^[ \t]*+(?:[-*+] |\d+[.)] |```|~~~)", re.M)
_EMPTY_LINE = "\u2060"  # stands for a line that was taken out, and parts no paragraph
_DEEPEST_LIST = 10


def environments_plugin(md: MarkdownIt) -> None:
    ends = ["paragraph", "reference", "blockquote", "list"]
    md.block.ruler.after("fence", "theorem", _environment, {"alt": ends})
    md.core.ruler.before("inline", "latex_text", _read_text_mode)


def _kind(name: str) -> str | None:
    return _ENVIRONMENTS.get(name.lower().removesuffix("*"))


@starts_with("\\")
def _environment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    opener = _OPENER.match(state.src, state.bMarks[start] + state.tShift[start])
    if not opener or not (kind := _kind(opener[1])):
        return False
    found = environment_at(state, start, end)
    if not found and not silent:
        fix = f"End it with `\\end{{{opener[1]}}}`, or put it in backticks."
        state.tokens.append(message_token(start, f"`{opener[0]}` is never ended", fix))
    if not found or silent:
        return bool(found)
    name, body_start, body_end, last = found
    written = body_of(state, start, body_start, body_end, last)
    title, position = argument(written, len(written) - len(written.lstrip(" ")), "[") or ("", 0)
    body, label = _as_markdown(written[position:])
    token = state.push("div_open", "div", 1)
    token.map = [start, last + 1]
    token.meta = {
        "attributes": {"class": kind, "name": LatexText().markdown(title), "id": "-".join(label.split())},
        "is_numbered": not name.endswith("*") and (kind not in UNNUMBERED or bool(label)),
    }
    push_blocks(state, body, start + written.count("\n", 0, position))
    state.push("div_close", "div", -1)
    resume_after(state, start, last, body_end + len(f"\\end{{{name}}}"))
    state.env["has_latex_text"] = True
    return True


def _as_markdown(latex: str) -> tuple[str, str]:
    """A body with LaTeX's lists as Markdown's, and without its comments; and its label."""
    first, newline, rest = latex.partition("\n")
    text = first.strip() + newline + dedent(rest)
    keeps_indents = bool(_MARKDOWN_BLOCK.search(text))
    if "```" not in text:
        text = _COMMENT.sub(_without_comment, text)
    label, opened, bullets = "", list[str](), list[str]()

    def piece(found: re.Match[str]) -> str:
        nonlocal label
        before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
        indent = "   " * min(len(bullets), _DEEPEST_LIST)
        if found["edge"] and not (found["name"] in _BULLETS and not opened):
            opened[:] = [*opened, found["name"]][-100:] if found["edge"] == "begin" else opened[:-1]
        elif opened:  # an environment within it is read by itself
            return found[0].replace("\n", "\n" + indent) if found["line"] else found[0]
        elif found["edge"]:
            bullets[:] = (
                [*bullets, _BULLETS[found["name"]]][-100:] if found["edge"] == "begin" else bullets[:-1]
            )
            return "" if found["edge"] == "begin" or not before.strip() else "\n\n" + indent[3:]
        elif found["label"] and not label and not bullets:
            label = found["label"]
            return "" if before.strip() or not text[: found.start()].strip() else _EMPTY_LINE
        elif found["item"] and bullets:
            mark = f"<strong>{found['mark']}</strong> " if found["mark"] else ""
            # Markdown would end an item that opens with empty lines.
            mark += _EMPTY_LINE * text.startswith(("\n", "\\begin"), found.end())
            return f"{chr(10) + indent[3:] if before.strip() else ''}{bullets[-1]}{mark}"
        elif found["line"] and (bullets or not keeps_indents):
            return "\n" + (indent[3:] if text.startswith("\\item", found.end()) else indent)
        return found[0]

    return _STRUCTURE.sub(piece, text), label


def _without_comment(found: re.Match[str]) -> str:
    return found[0] if not found["comment"] else f"{_EMPTY_LINE}\n" if found[0].endswith("\n") else ""


def _read_text_mode(state: StateCore) -> None:
    """In a post that holds a theorem in LaTeX, the paragraphs around it were likely pasted with it."""
    level = None  # of the outermost environment that is open
    for token in state.tokens if "has_latex_text" in state.env else ():
        if level is None and "is_numbered" in token.meta:
            level = token.level
        elif level is not None and token.level <= level:
            level = None
        elif token.type == "inline" and (level is not None or re.search(r"\\[A-Za-z]", token.content)):
            reader = LatexText()
            token.content = reader.markdown(re.sub(f"{_EMPTY_LINE}\\s*", "", token.content)).strip()
            token.meta["unknown_commands"] = reader.unknown if level is not None else []
