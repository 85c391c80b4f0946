"""A theme's templates as Jinja runs them, which needs nothing of the posts."""

import re
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from jinja2.runtime import Context

from mlblog.cache import Store
from mlblog.extensions.registry import Registry
from mlblog.patterns import regex
from mlblog.site import filters
from mlblog.site.theme import Theme
from mlblog.yamltext import as_flag

LIBRARIES = "partials/libraries.html"
HAS_LIBRARIES = "<!-- has libraries -->"  # shows whether a site's own base.html has included them

_DICT_METHODS = frozenset(dir(dict))
_ABSENT = object()
_PLAIN_CALLABLES = (FunctionType, BuiltinFunctionType, MethodType)
_INCLUDE = regex(r'(?m)^\{% include "(partials/[\w.-]+)"(?: ignore missing)? %\}$')
_NEEDS_OWN_FILE = regex(r"\{%[-+]?\s*(?:extends|block|macro)\b|bundled/|\bself\.")


class _Undefined(jinja2.StrictUndefined):
    """A misspelt name is an error, but `{% if post.extra.cover %}` may ask about one."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


class _CompiledTemplates(jinja2.BytecodeCache):
    """Jinja itself checks that the code fits the template's text and this Python."""

    def __init__(self, store: Store, version: str) -> None:
        self._store, self._version = store, version

    def load_bytecode(self, bucket: Bucket) -> None:
        if code := self._store.get(f"template {bucket.key}", "", self._version, bytes):
            bucket.bytecode_from_string(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._store.put(f"template {bucket.key}", "", self._version, bucket.bytecode_to_string())


class _Context(Context):
    def call(self, function: Any, /, *arguments: Any, **options: Any) -> Any:
        # Jinja takes longer to ask whether a function wants the context than most take to run.
        if type(function) not in _PLAIN_CALLABLES or hasattr(function, "jinja_pass_arg"):
            return super().call(function, *arguments, **options)
        options.pop("_block_vars", None)
        options.pop("_loop_vars", None)
        return function(*arguments, **options)


class _Environment(jinja2.Environment):
    context_class = _Context

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Jinja looks in a dict only after failing to find an attribute, and most names are dicts' keys.
        if type(obj) is dict and attribute in obj and attribute not in _DICT_METHODS:
            return obj[attribute]
        found = getattr(obj, attribute, _ABSENT)
        return super().getattr(obj, attribute) if found is _ABSENT else found

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        return {**self.globals, **(d or {})}  # each page copies them, which is slow from Jinja's ChainMap


class Compiler:
    def __init__(self, theme: Theme, extensions: Registry, store: Store, version: str) -> None:
        self._theme, self._extensions = theme, extensions
        self._pasted: set[str] = set()
        self.has_own_frame = "base.html" in theme.overridden
        self.jinja = self._environment(self._with_partials, _CompiledTemplates(store, version))

    def compile_ahead(self) -> None:
        """Into the store. A mistake is reported when a page needs its template."""
        names = (name for name in self._theme.files if name.endswith((".html", ".xml")))
        for name in sorted(names, key=lambda name: "/" in name):
            if name not in self._pasted and not name.startswith(("static/", "tags/")):
                with suppress(Exception):
                    self.jinja.get_template(name)

    def as_written(self) -> jinja2.Environment:
        """With each partial in its own file, so that a mistake has its true place."""
        jinja = self._environment(self._source, None)
        jinja.globals |= self.jinja.globals
        return jinja

    def _source(self, name: str) -> tuple[str, str] | None:
        found = self._theme.text(name)
        is_marked = found and self.has_own_frame and name.endswith(LIBRARIES)
        return (HAS_LIBRARIES + found[0], found[1]) if found and is_marked else found

    def _with_partials(self, name: str) -> tuple[str, str] | None:
        """A template with its plain partials pasted in. Including one takes as long as most do to run."""

        def pasted(include: re.Match[str]) -> str:
            text = (self._source(include[1]) or ("", ""))[0]
            if not text or _NEEDS_OWN_FILE.search(text):
                return include[0]
            self._pasted.add(include[1])
            return f"{{% with %}}\n{text.removesuffix(chr(10))}{{% endwith %}}"

        found = self._source(name)
        return found and (found[0] if "endraw" in found[0] else _INCLUDE.sub(pasted, found[0]), found[1])

    def _environment(
        self, source: Callable[[str], tuple[str, str] | None], compiled: jinja2.BytecodeCache | None
    ) -> jinja2.Environment:
        jinja = _Environment(
            loader=jinja2.FunctionLoader(lambda name: (found := source(name)) and (*found, None)),
            bytecode_cache=compiled,
            undefined=_Undefined,
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            optimized=False,
        )
        jinja.join_path = self._theme.beneath  # type: ignore[assignment]
        jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
        jinja.filters |= {
            "by_year": filters.by_year,
            "contents": filters.contents,
            "excerpt_features": filters.excerpt_features,
            **self._extensions.filters,
        }
        # Front matter and `params` keep their values as text, in which "false" is true.
        jinja.tests["off"] = _is_off
        return jinja


def _is_off(value: object) -> bool:
    return not isinstance(value, jinja2.Undefined) and as_flag(value) is False
