"""What the readers of bibliography files return, and the parts that they share."""

from collections.abc import Callable, Set
from dataclasses import dataclass

from mlblog.features.citations.csl.work import Date, Work
from mlblog.patterns import regex

MAX_FIELD = 200_000  # characters; a paper with 5,000 authors fits

_ISO_DATE = regex(r"(-?[0-9]{1,4})(?:-([0-9]{1,2})(?:-([0-9]{1,2})(?:T.*)?)?)?")


class Fault(Exception):
    """Something wrong at a line of a bibliography file."""

    def __init__(self, line: int, cause: str, fix: str = "") -> None:
        super().__init__(cause)
        self.line, self.cause, self.fix = line, cause, fix


@dataclass
class Record:
    """An entry. `work(variables, english)` converts what a style needs of it, or raises `Fault`.

    `english` says whether a work that names no language is to be taken as English.
    """

    key: str
    line: int
    work: Callable[[Set[str], bool], Work]


def iso_date(value: str) -> Date:
    """Reads `2015-05-21`, `2015/2017` and `1850~`. Anything else is shown as it was typed."""
    sides = [_ISO_DATE.fullmatch(side) for side in value.rstrip("~?").split("/", 1)]
    parts = [date_parts([int(part) for part in side.groups() if part]) for side in sides if side]
    if len(parts) < len(sides):
        return Date(literal=value)
    return Date(parts[0], parts[-1] if len(parts) > 1 else (), circa=value.endswith(("~", "?")))


def date_parts(numbers: list[int]) -> tuple[int, ...]:
    """Keeps what is a date of a year, month and day. ISO's seasons, 21 to 24, become CSL's."""
    year, month, day = [*numbers, 0, 0][:3]
    if not 1 <= month <= 12:
        return (year, month - 8) if 21 <= month <= 24 else (year,)
    return (year, month, day) if 1 <= day <= 31 else (year, month)
