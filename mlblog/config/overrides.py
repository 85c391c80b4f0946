"""The settings that the config gives for the site, and a `_metadata.yml` or front matter for less of it."""

from msgspec.structs import replace

from mlblog import yamltext
from mlblog.errors import closest
from mlblog.fields import Fields, as_list, as_text
from mlblog.model.cells import Environment, ExecuteOptions
from mlblog.model.document import Style

# The cell options that hide something, each with the word that it takes besides yes and no.
_HIDING_OPTIONS = {"echo": "fenced", "eval": "", "output": "asis", "include": "", "warning": "", "error": ""}
_DISPLAY_OPTIONS = ("code-fold", "code-summary", "code-line-numbers", "fig-width", "fig-height")
_RUN_KEYS = ("enabled", "timeout", "cache", "freeze", "depends", "requires", "python", "live")
_ENVIRONMENT_KEYS = ("execute.requires", "execute.python", "jupyter")
# Quarto takes these outside `execute:` too.
TOP_LEVEL_EXECUTE_KEYS = frozenset({*_HIDING_OPTIONS, *_DISPLAY_OPTIONS, "cache", "freeze"})
_EXECUTE_KEYS = TOP_LEVEL_EXECUTE_KEYS | {"execute", "jupyter", "knitr", "format"}


def with_html_format(fields: Fields) -> Fields:
    """Keys under `format: html:` mean what they mean at the top level, and win over those.
    A text that names only other formats still becomes a page, and hides what the first of them hides."""
    formats = fields.get("format")
    if not isinstance(formats, dict) or not formats:
        return fields
    name = next((name for name in formats if name.lower().endswith("html")), next(iter(formats)))
    if not isinstance(formats[name], dict):
        return fields
    merged = fields.under(f"format.{name.lower()}").over(fields)
    merged.problems = fields.problems
    merged.values["format"] = formats | {name: None}
    return merged


def read_execute(fields: Fields, base: ExecuteOptions) -> ExecuteOptions:
    """`fields` are one file's, and what they say wins over `base` wherever in the file it stands."""
    if _EXECUTE_KEYS.isdisjoint(fields.values):
        return base
    defaults = base.cell_defaults | _cell_defaults(fields)
    plain_fences = base.plain_fences
    if not isinstance(fields.get("execute"), dict):
        plain_fences = fields.flag("execute", plain_fences)
    if not fields.flag("execute.enabled", True) or yamltext.as_flag(fields.get("execute")) is False:
        defaults["eval"] = "false"
    cache, freeze = _switch(fields, "cache", "refresh"), _switch(fields, "freeze", "auto")
    return replace(
        base,
        plain_fences=plain_fences,
        timeout=fields.number("execute.timeout", base.timeout),
        cache=(None if freeze and not base.cache else base.cache) if cache is None else cache,
        freeze=(base.freeze and cache is not False) if freeze is None else freeze,
        depends=base.depends + fields.texts("execute.depends"),
        cell_defaults=defaults,
        live=fields.flag("execute.live", base.live),
        environment=_environment(fields, base.environment),
        environment_place=next(
            (fields.place(key) for key in _ENVIRONMENT_KEYS if fields.get(key)), base.environment_place
        ),
    )


def _environment(fields: Fields, base: Environment) -> Environment:
    requires: list[str] = []
    for item in map(as_text, as_list(fields.get("execute.requires"))):
        # In `[numpy>=1.24,<2]`, YAML has split one requirement at its comma.
        is_rest = requires and item.startswith(tuple("<>=!~"))
        requires.append(f"{requires.pop()},{item}" if is_rest else item)
    kernels = (fields.get(key) for key in ("jupyter", "jupyter.kernel", "jupyter.kernelspec.name"))
    return Environment(
        base.requires if fields.get("execute.requires") is None else tuple(filter(None, requires)),
        fields.text("execute.python", base.python),
        next((str(kernel) for kernel in kernels if isinstance(kernel, str)), base.kernel),
    )


def _switch(fields: Fields, name: str, word_for_yes: str) -> bool | None:
    """At the top level, a value that is no yes or no is left to whatever else the key is for."""
    for key in (f"execute.{name}", name):
        if fields.get(key) == word_for_yes:
            return True
        if key != name and fields.get(key) is not None:
            return fields.flag(key, False)
    return yamltext.as_flag(fields.get(name))


def _cell_defaults(fields: Fields) -> dict[str, object]:
    defaults: dict[str, object] = {key: fields.text(key) for key in _DISPLAY_OPTIONS if fields.get(key)}
    inner = fields.under("execute").values
    for name, word in _HIDING_OPTIONS.items():
        for key in (f"knitr.opts_chunk.{name}", f"format.{name}", name, f"execute.{name}"):
            value = fields.get(key)
            if value == word or yamltext.as_flag(value) is not None:
                defaults[name] = str(value)
            elif value is not None and key in ("echo", "eval", f"execute.{name}"):
                fields.flag(key, True)  # which reports it
    for key, value in inner.items():
        if key in _HIDING_OPTIONS or key in _RUN_KEYS or value is None:
            continue
        if yamltext.as_flag(value) is False and (meant := closest(key, _HIDING_OPTIONS, cutoff=0.75)):
            fields.error(f"execute.{key}", f"`{key}` is not a cell option", f"Did you mean `{meant}`?")
        defaults[key] = yamltext.plain(value)
    return defaults


def read_style(fields: Fields, base: Style) -> Style:
    return replace(
        base,
        breaks=fields.flag("marked.breaks", base.breaks),
        smartypants=fields.flag("marked.smartypants", base.smartypants),
        autolink=fields.flag("marked.autolink", base.autolink),
        line_numbers=fields.flag("highlight.line_number", base.line_numbers),
    )
