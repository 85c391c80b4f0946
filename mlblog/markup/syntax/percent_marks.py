"""Whether `%%` opens one of Obsidian's comments, or is code that the prose speaks of."""

from bisect import bisect_left

from mlblog.markup.prose import outside_code, search_prose
from mlblog.model.document import PERCENT_AS_SIGN
from mlblog.patterns import regex

MARK = r"(?<!%)%%%?(?!%)"

_MARKS = regex(MARK)
_IN_PROSE = outside_code(MARK)
_AS_NAME = regex(r"(?<![A-Za-z0-9])%%[A-Za-z]\w*+(?!:)")  # `%%time`, `"%%d"`
# Any other name is more likely a comment's first word.
_WELL_KNOWN = regex(
    r"(?i)%%(?:[a-z]|time(?:it)?|(?:ba)?sh|capture|writefile|html|javascript|js|latex|prun|script|sql|[cp]ython)\b"
)
_GAP = regex(r"\n[ \t>]*+\n")
_LINE_END = regex(r"[ \t]*+(?:\n|\Z)")


class PercentMarks:
    def __init__(self, text: str) -> None:
        self._text = text
        self._marks = list(_MARKS.finditer(text))
        self._starts = [mark.start() for mark in self._marks]
        self._gaps = [gap.start() for gap in _GAP.finditer(text)]
        # From each mark of the prose on, how many in a row do not look like code.
        self._plain_run, count = dict[int, int](), 0
        for mark in reversed(list(search_prose(_IN_PROSE, text))):
            count = self._plain_run[mark.start()] = 0 if self.is_like_code(mark.start()) else count + 1

    def is_like_code(self, start: int) -> bool:
        return bool(_AS_NAME.match(self._text, start) or PERCENT_AS_SIGN.match(self._text, start))

    def comment_at(self, start: int, opens_line: bool) -> tuple[int, bool]:
        """Where the comment ends, or 0 if this mark opens none; and whether that reading is in doubt."""
        index = bisect_left(self._starts, start + 2)
        if index == len(self._marks):
            return 0, False
        text, closer = self._text, self._marks[index]
        is_near = bisect_left(self._gaps, start) == bisect_left(self._gaps, closer.start())
        ends_line = bool(_LINE_END.match(text, closer.end()))
        if not self.is_like_code(start):
            is_sure = is_near or opens_line or ends_line or bool(_LINE_END.match(text, start + 2))
            return closer.end(), not is_sure
        # A backtick in an earlier comment may have made both marks seem to lie in code.
        if start in self._plain_run and closer.start() not in self._plain_run:
            return 0, False
        # Plain marks pair among themselves. One that is left over needs this one.
        is_needed = self._plain_run.get(closer.start(), not self.is_like_code(closer.start())) % 2 == 1
        if _WELL_KNOWN.match(text, start) or not (_AS_NAME.match(text, start) or text[start + 2] == "%"):
            is_comment = is_needed and is_near
        elif is_near:
            is_comment = is_needed or not (
                _AS_NAME.match(text, closer.start()) or text[closer.start() - 1].isspace()
            )
        else:
            is_comment = is_needed and ends_line and not text[start - 1 : start].strip()
        return closer.end() if is_comment else 0, False
