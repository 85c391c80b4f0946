"""Where the theme's own files go in the output."""

MATHS_FONT_PATH = "theme/maths.woff"


def theme_path(name: str) -> str:
    """The output path of `static/NAME` in a theme."""
    return f"theme/{name.removeprefix('static/')}"
