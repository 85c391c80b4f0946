"""The paths that a cell's strings may spell."""

import ast
import os
import re

_LONGEST_PATH = 1024
# Cells hold magics and shell lines, which Python's tokenizer refuses.
_TOKEN = re.compile(
    r"""
    \#.*
    | ^[ \t]*(?:\w+[ \t]*=[ \t]*)?[!%](?P<command>.*)
    | (?P<raw>\b[rR])?(?P<string>
        \"\"\"(?s:\\.|[^\\])*?(?:\"\"\"|\Z) | '''(?s:\\.|[^\\])*?(?:'''|\Z)
        | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_WORD = re.compile(r"""[^\s'"`=<>|;,(){}]+""")


def spelled_paths(code: str, folder: str) -> set[str]:
    """Every short string, and those words of commands, queries and other strings that name a file."""
    paths: set[str] = set()
    words = set(_WORD.findall(code)) if code.lstrip().startswith("%%") else set()
    for token in _TOKEN.finditer(code):
        text = token["command"] or ""
        if literal := token["string"]:
            text = literal.strip(literal[0])
            if "\\" in text and not token["raw"] and len(text) < _LONGEST_PATH:
                text = _unescape(literal)
            if len(text) < _LONGEST_PATH and text.isprintable():
                paths.add(os.path.expanduser(text))
        words.update(_WORD.findall(text))
    return paths | {word for word in words - paths if os.path.isfile(os.path.join(folder, word))}


def _unescape(literal: str) -> str:
    if re.search(r"""\\[^\\'"uUxN]""", literal.replace("\\\\", "")):
        return literal.strip(literal[0])  # a control character or TeX, of which the parser would warn
    try:
        return str(ast.literal_eval(literal))
    except (SyntaxError, ValueError):
        return ""
