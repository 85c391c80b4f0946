"""Dates as text."""

from collections.abc import Mapping
from datetime import datetime

from mlblog.patterns import regex

_DATE_TOKEN = regex(r"\[([^\]]*)\]|YYYY|YY|M{1,4}|Do|DD?|dddd?|HH?|hh?|mm|ss|LL|ll|[AaZ]")
_NAMES = {"MMMM": ("month_names", "%B"), "MMM": ("short_month_names", "%b")}
_NAMES |= {"dddd": ("day_names", "%A"), "ddd": ("short_day_names", "%a")}
_USUAL_FORMATS = {"LL": ("long_date_format", "MMMM D, YYYY"), "ll": ("date_format", "MMM D, YYYY")}
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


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
