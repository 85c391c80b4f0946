"""Which keys of `_config.yml` mean something here, so that the rest can be reported."""

from mlblog.errors import closest
from mlblog.fields import Fields


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_USED = _words(
    """title subtitle description author language timezone url root permalink permalink_defaults pretty_urls
    source_dir public_dir tag_dir archive_dir category_dir code_dir pagination_dir skip_render include exclude
    ignore new_post_name default_layout titlecase external_link filename_case render_drafts post_asset_folder
    future highlight marked markdown math execute per_page index_generator archive_generator tag_generator
    category_generator archive default_category category_map tag_map date_format feed sitemap menu social
    accent giscus params deploy"""
)
# Hexo's own, and so no typos.
_UNUSED = _words(
    """keywords theme theme_config i18n_dir relative_link time_format meta_generator updated_option prismjs
    syntax_highlighter use_date_for_updated use_slug_as_post_title tag category server mathjax"""
)
_LISTING = _words(
    "path per_page order_by enabled enable_index_page yearly monthly daily layout pagination_dir"
)
_NESTED = {
    "math": _words("macros escaped_underscore"),
    "marked": _words("breaks smartypants autolink modifyanchors"),
    "index_generator": _LISTING,
    "archive_generator": _LISTING,
    "tag_generator": _LISTING,
    "category_generator": _LISTING,
}


def unused_keys(fields: Fields) -> list[str]:
    """The keys that are set to no effect. Likely typos become warnings instead."""
    for parent, known in _NESTED.items():
        if isinstance(section := fields.get(parent), dict):
            for key in sorted({key.lower() for key in section} - known):
                _suggest(fields, f"{parent}.{key}", known)
    return [
        f"theme ({value})" if key == "theme" and isinstance(value, str) else key
        for key, value in fields.values.items()
        if key not in _USED and (key in _UNUSED or not _suggest(fields, key, _USED)) and value
    ]


def _suggest(fields: Fields, key: str, known: frozenset[str]) -> bool:
    """Warn, and say so, if `key` looks like a slip for a known one."""
    parent, dot, name = key.rpartition(".")
    if meant := closest(name, known, cutoff=0.8):
        fields.warn(key, f"`{key}` is not a known key", f"Did you mean `{parent}{dot}{meant}`?")
    return meant is not None
