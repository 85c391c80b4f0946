"""Regular expressions that are compiled when first used. Compiling all would be a fifth of a short build."""

import re
from typing import AnyStr, cast


class _Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        """Called once for each name: later, the method of the compiled pattern is found at once."""
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a constant of a module. Call its methods; the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _Deferred(source, flags))
