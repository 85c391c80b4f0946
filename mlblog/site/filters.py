"""What templates need beyond Jinja's own filters."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from html import escape, unescape
from itertools import groupby
from urllib.parse import urljoin

from mlblog.model.article import Heading
from mlblog.model.config import Config
from mlblog.site.views import PostView

_CONTENTS_DEPTH = 3
_DATE_TOKEN = re.compile(r"\[([^\]]*)\]|YYYY|YY|M{1,4}|Do|DD?|dddd?|HH?|hh?|mm|ss|LL|ll|[AaZ]")
_NAMES = {"MMMM": ("month_names", "%B"), "MMM": ("short_month_names", "%b")}
_NAMES |= {"dddd": ("day_names", "%A"), "ddd": ("short_day_names", "%a")}
_USUAL_FORMATS = {"LL": ("long_date_format", "MMMM D, YYYY"), "ll": ("date_format", "MMM D, YYYY")}
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
_SIGNS_OF_FEATURES = {"maths": "<math", "mermaid": '<pre class="mermaid"'}
_NEEDS_THE_PAGE = re.compile(
    r'<script\b.*?(?:</script\s*>|\Z)|<a class="anchor" [^<>]*+></a>|<input type="range" [^<>]*+>',
    re.I | re.S,
)
_TAG_WITH_URL = re.compile(
    r"""<(?:a|area|img|source|track|video|audio|iframe|embed)\s(?:[^<>"']++|"[^"]*+"|'[^']*+')*+>""", re.I
)
_ATTRIBUTE = re.compile(r"""(\s[^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]++)""")
_SRCSET_URL = re.compile(r"(^\s*+|,\s++|(?<=\d[wx]),)(\S*[^\s,])")
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:")


def format_date(time: datetime, pattern: str, strings: Mapping[str, str] = {}) -> str:
    """With the Moment.js tokens that Hexo's `date_format` uses. `strings` may translate the names."""
    return _DATE_TOKEN.sub(
        lambda token: _date_part(time, token[0], strings) if token[1] is None else token[1], pattern
    )


def _date_part(time: datetime, token: str, strings: Mapping[str, str]) -> str:
    match token:
        case "YYYY" | "YY":
            return f"{time.year:04}"[-len(token) :]
        case "MMMM" | "MMM" | "dddd" | "ddd":
            key, english = _NAMES[token]
            place = time.month - 1 if token[0] == "M" else time.weekday()
            return strings[key].split()[place] if key in strings else time.strftime(english)
        case "Do":
            return f"{time.day}{_ORDINAL_ENDINGS.get(time.day, 'th')}"
        case "LL" | "ll":
            return format_date(time, strings.get(*_USUAL_FORMATS[token]), strings)
        case "A" | "a":
            half = "am" if time.hour < 12 else "pm"
            return half.upper() if token == "A" else half
        case "Z":
            offset = time.strftime("%z")
            return f"{offset[:3]}:{offset[3:5]}"
    numbers = time.month, time.day, time.hour, time.hour % 12 or 12, time.minute, time.second
    return str(numbers["MDHhms".index(token[0])]).zfill(len(token))


def contents(headings: Sequence[Heading]) -> list[tuple[int, Heading]]:
    """The headings of a contents list, each with its depth from 0, whichever levels the author used."""
    entries, open_levels = [], list[int]()
    for heading in headings:
        open_levels = [level for level in open_levels if level < heading.level]
        if len(open_levels) < _CONTENTS_DEPTH:
            entries.append((len(open_levels), heading))
        open_levels.append(heading.level)
    return entries


def by_year(posts: Iterable[PostView]) -> list[tuple[int, list[PostView]]]:
    """Runs of posts from one year, in the order given."""
    return [
        (year, list(run)) for year, run in groupby(posts, lambda post: post.date.year if post.date else 0)
    ]


def excerpt_features(posts: Iterable[PostView]) -> tuple[str, ...]:
    """What a page must load to show these posts' excerpts, which is often less than the posts need."""
    articles = [post.article for post in posts if not (post.meta.excerpt or post.meta.description)]
    return tuple(
        feature
        for feature, sign in _SIGNS_OF_FEATURES.items()
        if any(feature in article.features and sign in article.excerpt for article in articles)
    )


def for_feed(config: Config, html: str, page_url: str) -> str:
    """An article's HTML for use away from the site: with full URLs, and without scripts or controls."""
    base = config.absolute(page_url)

    def complete(url: str) -> str:
        if url.startswith("//"):
            return f"{base.partition(':')[0]}:{url}"
        if url.startswith("/") or _SCHEME.match(url):
            return config.absolute(url)
        return urljoin(base, url)

    def rewrite(attribute: re.Match[str]) -> str:
        name, value = attribute[1].strip().lower(), attribute[2]
        if name not in ("href", "src", "poster", "srcset"):
            return attribute[0]
        value = unescape(value[1:-1] if value[0] in "\"'" else value).strip()
        if name == "srcset":
            return f' {name}="{escape(_SRCSET_URL.sub(lambda url: url[1] + complete(url[2]), value))}"'
        return f' {name}="{escape(complete(value))}"'

    return _TAG_WITH_URL.sub(lambda tag: _ATTRIBUTE.sub(rewrite, tag[0]), _NEEDS_THE_PAGE.sub("", html))
