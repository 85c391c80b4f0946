"""What follows the backticks of a fence, in Hexo's forms and in Pandoc's."""

from dataclasses import dataclass, field

from markdown_it.common.utils import unescapeAll

from mlblog.markup.attributes import read_attributes
from mlblog.patterns import regex

_BRACED = regex(r"\{\s*+(=?[A-Za-z][\w+-]*+)?(.*)\}")
_HEXO_OPTION = regex(r"(?<!\S)(lang|line_number|line_threshold|first_line|mark|wrap|highlight|from|to):(\S+)")
_PAIR = regex(r"""(?<!\S)(title|filename)=("[^"]*"|'[^']*'|\S+)""")
_LINK = regex(r"(?<!\S)(?:https?://\S+|(?<=\s)/\S+)")
_RANGE = regex(r"(\d{1,9})(?:-(\d{1,9}))?")


@dataclass(slots=True)
class FenceInfo:
    language: str = ""
    is_braced: bool = False  # `{python}`: a cell or a diagram, not a listing
    caption: str = ""
    url: str = ""
    link_text: str = ""
    options: dict[str, str] = field(default_factory=dict)

    def number(self, option: str, default: int) -> int:
        value = self.options.get(option, "")
        return int(value) if value.isdecimal() and len(value) < 10 else default

    def marked(self, lines: range) -> set[int]:
        """Which of these line numbers `mark:1,7-8` names."""
        ranges = _RANGE.findall(self.options.get("mark", ""))[:100]
        return {
            line
            for low, high in ranges
            for line in range(max(int(low), lines.start), min(int(high or low) + 1, lines.stop))
        }


def language_of(info: str) -> str:
    return info.lower() if info.isalnum() else read_fence_info(info).language.lower()


def read_fence_info(info: str) -> FenceInfo:
    info = unescapeAll(info).strip()
    if info.isalnum() or not info:
        return FenceInfo(info.lower())
    if info.startswith("{{"):
        return FenceInfo(info.strip("{} ").lower())
    if braced := _BRACED.fullmatch(info):
        return _read_pandoc(braced[1] or "", braced[2], is_braced=bool(braced[1]))
    language, _, rest = info.replace("\t", " ").partition(" ")
    if rest.lstrip().startswith("{") and rest.endswith("}"):
        return _read_pandoc(language, rest, is_braced=False)
    if _HEXO_OPTION.fullmatch(language):
        return read_caption(info)
    language, _, file_name = language.partition(":")
    return read_caption(f"{file_name} {rest}", language)


def read_caption(text: str, language: str = "") -> FenceInfo:
    """`[caption] [url [link text]]`, with `option:value` anywhere."""
    options = dict(_HEXO_OPTION.findall(text))
    text = _PAIR.sub(lambda pair: pair[2].strip("\"'"), _HEXO_OPTION.sub("", text)).strip()
    info = FenceInfo(options.get("lang", language).lower(), caption=text, options=options)
    if link := _LINK.search(text):
        info.caption, info.url, info.link_text = (
            text[: link.start()].strip(),
            link[0],
            text[link.end() :].strip(),
        )
    return info


def _read_pandoc(language: str, text: str, is_braced: bool) -> FenceInfo:
    options = read_attributes(text)
    classes = options.get("class", "").split()
    if is_braced:
        return FenceInfo(language, is_braced, options=options)
    numbers = options.get("code-line-numbers", "true" if {"numberLines", "number-lines"} & {*classes} else "")
    if numbers:
        options |= {"line_number": "false" if numbers == "false" else "true", "mark": numbers}
    options["first_line"] = options.get("startFrom", "")
    language = language or next((name for name in classes if not name.startswith("number")), "")
    return FenceInfo(
        language.lower(), caption=options.get("filename") or options.get("title", ""), options=options
    )
