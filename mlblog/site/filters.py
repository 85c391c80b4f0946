"""What templates need beyond Jinja's own filters."""

import re
from datetime import datetime

from mlblog.model.config import Config

_DATE_TOKEN = re.compile(r"\[([^\]]*)\]|YYYY|YY|MMMM|MMM|MM|M|DD|Do|D|dddd|ddd|HH|H|mm|ss|LL|ll")
_STRFTIME = {"YYYY": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "DD": "%d"}
_STRFTIME |= {"dddd": "%A", "ddd": "%a", "HH": "%H", "mm": "%M", "ss": "%S"}
_TAG_WITH_URL = re.compile(r"<(?:a|img|source|video|audio|iframe)\s[^<>]*>")
_URL_ATTRIBUTE = re.compile(r"""(\s(?:href|src|poster)=["'])([/#][^"']*)""")


def format_date(time: datetime, pattern: str) -> str:
    """With the Moment.js tokens that Hexo's `date_format` uses."""

    def fill(token: re.Match[str]) -> str:
        match token[0]:
            case "M" | "D" | "H":
                return str({"M": time.month, "D": time.day, "H": time.hour}[token[0]])
            case "Do":
                endings = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
                return f"{time.day}{endings.get(time.day, 'th')}"
            case "LL" | "ll":
                return format_date(time, "MMMM D, YYYY" if token[0] == "LL" else "MMM D, YYYY")
        return token[1] if token[1] is not None else time.strftime(_STRFTIME[token[0]])

    return _DATE_TOKEN.sub(fill, pattern)


def absolute_links(config: Config, html: str, page_url: str) -> str:
    """An article's HTML for use away from the site, as in the feed."""

    def complete(attribute: re.Match[str]) -> str:
        return attribute[1] + config.absolute(
            page_url + attribute[2] if attribute[2][0] == "#" else attribute[2]
        )

    return _TAG_WITH_URL.sub(lambda tag: _URL_ATTRIBUTE.sub(complete, tag[0]), html)
