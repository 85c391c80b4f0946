"""The settings that `_config.yml` gives for the site and front matter changes for one post."""

from msgspec.structs import replace

from mlblog import yamltext
from mlblog.fields import Fields
from mlblog.model.cells import ExecuteOptions
from mlblog.model.document import MathsStyle, Style

_RUN_KEYS = ("enabled", "timeout", "cache", "freeze", "depends", "daemon", "daemon-restart", "keep-md")
# Quarto also takes these outside `execute:`.
_DISPLAY_KEYS = ("code-fold", "code-summary", "code-line-numbers", "fig-width", "fig-height")


def read_execute(fields: Fields, base: ExecuteOptions) -> ExecuteOptions:
    defaults = dict(base.cell_defaults)
    for prefix in ("format.html.", ""):
        defaults |= {key: fields.text(prefix + key) for key in _DISPLAY_KEYS if fields.get(prefix + key)}
    if not isinstance(fields.get("execute"), dict):
        if fields.get("execute") is not None and not fields.flag("execute", True):
            defaults["eval"] = "false"
        return replace(base, plain_fences=fields.flag("execute", base.plain_fences), cell_defaults=defaults)
    defaults |= {
        key: value for key, value in fields.mapping("execute").items() if key.lower() not in _RUN_KEYS
    }
    if not fields.flag("execute.enabled", True):
        defaults["eval"] = "false"
    return ExecuteOptions(
        plain_fences=base.plain_fences,
        timeout=fields.number("execute.timeout", base.timeout),
        cache=base.cache if fields.get("execute.cache") is None else fields.flag("execute.cache", False),
        freeze=fields.get("execute.freeze") == "auto" or fields.flag("execute.freeze", base.freeze),
        depends=base.depends + fields.texts("execute.depends"),
        cell_defaults=defaults,
    )


def read_style(fields: Fields, base: Style) -> Style:
    return replace(
        base,
        breaks=fields.flag("marked.breaks", base.breaks),
        smartypants=fields.flag("marked.smartypants", base.smartypants),
        autolink=fields.flag("marked.autolink", base.autolink),
        line_numbers=fields.flag("highlight.line_number", base.line_numbers),
        maths=_read_maths(fields, base.maths),
    )


def _read_maths(fields: Fields, base: MathsStyle) -> MathsStyle:
    # Themes use `math: true` to load their scripts; here maths is always on.
    if not isinstance(fields.get("math"), dict):
        return base
    macros = dict(base.macros)
    for name, tex in fields.mapping("math.macros").items():
        # MathJax writes a macro with arguments as [TeX, count].
        macros[name.removeprefix("\\")] = str(
            yamltext.plain(tex[0] if isinstance(tex, list) and tex else tex)
        )
    underscore = fields.text("math.escaped_underscore", base.escaped_underscore).lower()
    if underscore not in ("", "literal", "subscript"):
        message = f"`math.escaped_underscore` is `{underscore}`"
        fields.error("math.escaped_underscore", message, "Write `literal` or `subscript`.")
    return MathsStyle(macros, underscore)
