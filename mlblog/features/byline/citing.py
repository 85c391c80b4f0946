"""How to cite the article: a block for readers, and tags for Google Scholar."""

import re
import unicodedata

from markdown_it.token import Token

from mlblog.extensions import Context
from mlblog.features.byline.people import Person, named
from mlblog.fields import as_text
from mlblog.markup.html import escape
from mlblog.markup.links import link_html
from mlblog.markup.plain_text import one_line
from mlblog.model.article import Target
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

# A CSL type: the BibTeX type, the field for its container, and Scholar's tag for that.
_KINDS = {
    "article-journal": ("article", "journal", "journal_title"),
    "paper-conference": ("inproceedings", "booktitle", "conference_title"),
    "chapter": ("incollection", "booktitle", "inbook_title"),
    "report": ("techreport", "institution", "technical_report_institution"),
    "thesis": ("phdthesis", "school", "dissertation_institution"),
}
_BLOG_POST = ("misc", "howpublished", "journal_title")
_TEX_SPECIAL = regex(r"(\$(?!\s)[^$]+(?<!\s)\$(?!\d))|[&%$#_{}~^\\]")
_TEX_WORDS = {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}",
              "{": r"\textbraceleft{}", "}": r"\textbraceright{}"}  # fmt: skip


def add_citing(context: Context, people: list[Person]) -> None:
    fields = context.front_matter
    given = fields.get("citation")
    has_block = isinstance(given, dict) or bool(as_flag(given))
    if not (has_block or fields.flag("google-scholar", False)):
        return
    post, config = context.post, context.site.config
    facts = {key: as_text(value) for key, value in given.items()} if isinstance(given, dict) else {}
    facts = {
        "title": post.title,
        "container-title": facts.get("publisher") or config.title,
        "url": config.absolute(post.url),
        "doi": fields.text("doi"),
        "issued": post.date.date().isoformat() if post.date else "",
    } | {key: value for key, value in facts.items() if value}
    people = people or [named(post.meta.author or config.author or config.title)]
    if fields.flag("google-scholar", True):
        context.data["scholar"] = _scholar_tags(facts, people, post.lang)
    if has_block:
        context.html += _block(context, facts, people)
        context.page_only.add(".cite-this")
        context.use("byline")


def _scholar_tags(facts: dict[str, str], people: list[Person], language: str) -> list[tuple[str, str]]:
    tags = [("title", facts["title"])]
    for person in people:
        tags += [("author", person.inverted or person.name)]
        tags += [("author_institution", place.name) for place in person.affiliations]
    first, _, last = facts.get("page", "").replace("–", "-").partition("-")
    tags += [
        ("publication_date", facts["issued"].replace("-", "/")),
        (_KINDS.get(facts.get("type", ""), _BLOG_POST)[2], facts["container-title"]),
        *((name, facts.get(name, "")) for name in ("volume", "issue", "doi", "issn", "isbn", "publisher")),
        *(("firstpage", first), ("lastpage", last.strip("-")), ("language", language)),
        *(("fulltext_html_url", facts["url"]), ("pdf_url", facts.get("pdf-url", ""))),
    ]
    return [(f"citation_{name}", value) for name, value in tags if value]


def _block(context: Context, facts: dict[str, str], people: list[Person]) -> str:
    url = f"https://doi.org/{facts['doi']}" if facts["doi"] else facts["url"]
    names = ", ".join(person.name for person in people)
    title = facts["title"] + "." * (not facts["title"].endswith((".", "?", "!", "。", "？", "！")))
    sentences = [names.removesuffix("."), facts["issued"][:4]]
    lead = escape(f"{'. '.join(filter(None, sentences))}. “{title}” ")
    link = link_html(context, Target(url), escape(url), {}) if url.startswith("http") else escape(url)
    container = f"<i>{escape(facts['container-title'])}</i>. " if facts["container-title"] else ""
    listing = context.write_fragment(
        [Token("fence", "code", 0, info="bibtex", content=_bibtex(facts, people))]
    )
    heading = f"<h2>{escape(context.string('cite_this'))}</h2>"
    return f'<section class="cite-this">\n{heading}\n<p>{lead}{container}{link}</p>\n{listing}</section>\n'


def _bibtex(facts: dict[str, str], people: list[Person]) -> str:
    kind, container, _ = _KINDS.get(facts.get("type", ""), _BLOG_POST)
    year, month, *_ = [*facts["issued"].split("-"), ""]
    entry = {
        "author": " and ".join(_tex(one.inverted) or f"{{{_tex(one.name)}}}" for one in people),
        # Braces keep a style from lowering the capitals of "KNN" or "ImageNet".
        "title": re.sub(
            r"(\$[^$]*\$|\\\w+)|\w+[A-Z]\w*", lambda m: m[1] or f"{{{m[0]}}}", _tex(facts["title"])
        ),
        container: _tex(facts["container-title"]),
        "volume": _tex(facts.get("volume", "")),
        "number": _tex(facts.get("issue", facts.get("number", ""))),
        "pages": re.sub("[-–]+", "--", _tex(facts.get("page", ""))),
        "year": _tex(year),
        "month": _tex(month.lstrip("0")),
        "doi": re.sub("[{}]", "", facts["doi"]),
        "url": re.sub("[{}]", "", facts["url"]),
    }
    author = people[0].inverted or " ".join(_words(people[0].name))
    key = facts.get("citation-key") or "".join([*_words(author)[:1], year, *_words(facts["title"])[:1]])
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in entry.items() if value)
    return f"@{kind}{{{re.sub(r'[^-:.0-9A-Za-z_]', '', key) or 'post'},\n{lines}}}\n"


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    return [word for word in re.findall("[a-z0-9]+", letters) if word not in ("a", "an", "the")]


def _tex(text: str) -> str:
    """Maths stays as it is, if its braces balance."""

    def escaped(match: re.Match[str]) -> str:
        if match[1] and match[1].count("{") == match[1].count("}"):
            return match[1]
        return "".join(_TEX_WORDS.get(c, "\\" + c if c in "&%$#_" else c) for c in match[0])

    return _TEX_SPECIAL.sub(escaped, one_line(text))
