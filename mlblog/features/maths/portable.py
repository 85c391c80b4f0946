"""Changes to math-core's MathML that make Chromium, Firefox and WebKit draw it alike.

None depends on which engine reads it, so formulas also hold up in a feed, where there is no stylesheet.
"""

import re

from mlblog.patterns import regex

_AXIS = 0.258  # em; brackets are centred at this height, as is a minus


def _over(symbol: str, drop: float, attributes: str = "") -> str:
    """An accent in a box that hugs it. WebKit's own reaches down to the baseline, and so lifts it."""
    box = f'<mpadded height=".25em" depth="0" voffset="{-drop}em">'
    return f'{box}<mo stretchy="false"{attributes}>{symbol}</mo></mpadded></mover>'


def _line(symbol: str, drop: float) -> str:
    """Stretched lines float or fall short, so the stylesheet draws a border in place of this one."""
    box = f'<mpadded class="math-line" height=".12em" depth="0" voffset="{-drop}em">'
    return f"{box}<mo>{symbol}</mo></mpadded>"


_TIGHT = ' lspace="0" rspace="0"'
_REPLACEMENTS = {
    **{f'<mo stretchy="false">{accent}</mo></mover>': _over(accent, 0.45) for accent in "ˆ¯˜ˇ"},
    **{f"<mo>{accent}</mo></mover>": _over(accent, 0.45) for accent in "˙¨˘´`˚"},
    '<mo stretchy="false">\u20d7</mo></mover>': _over("→", 0, f'{_TIGHT} mathsize="70%"'),
    "<mo>\u20db</mo></mover>": _over("…", -0.1, f'{_TIGHT} mathsize="60%"'),
    '<mo stretchy="true">\u0332</mo></mover>': _line("‾", 0.72) + "</mover>",
    '<mo stretchy="true">\u0332</mo></munder>': _line("_", -0.12) + "</munder>",
    '<mo stretchy="true">~</mo></mover>': '<mo stretchy="true">˜</mo></mover>',
    **{
        f"<mo>{arrow}</mo></{element}>": f"<mo{_TIGHT}>{arrow}</mo></{element}>"
        for arrow in "→←↔⇒⇀↼"
        for element in ("mover", "munder")
    },
}
_LAST_OF_STACK = regex(r"<mo(?: stretchy=\"\w+\")?>.</mo></m(?:ov|und)er>")
_SIZED = regex(r'<mo [^>]*minsize="([\d.]+)em"[^>]*>.</mo>')
_GROWING = regex(r'<mo(?=(?: [lr]space="[^"]*")*+>[][(){}|‖⟨⟩⌊⌋⌈⌉])')


def make_portable(mathml: str) -> str:
    if "</mo>" not in mathml:
        return mathml
    mathml = mathml.replace("&ApplyFunction;", "\u2061")  # XML has no such entity.
    if "accent" in mathml:
        mathml = _LAST_OF_STACK.sub(lambda found: _REPLACEMENTS.get(found[0], found[0]), mathml)
    if "minsize" in mathml:
        mathml = _SIZED.sub(_centred, mathml)
    # WebKit reaches a least size by scaling from the baseline, which lifts brackets around a small letter.
    if "<mrow><mo" in mathml:
        mathml = _GROWING.sub('<mo minsize="0"', mathml)
    for prime in "′″‴":  # Chromium does not pick the prime that suits a superscript.
        if prime in mathml:
            mathml = mathml.replace(
                f">{prime}</mo>", f""" style="font-feature-settings:'ss04'">{prime}</mo>"""
            )
    return mathml


def _centred(delimiter: re.Match[str]) -> str:
    """WebKit gives `\\big(` the proportions of its neighbours, so it gets a neighbour with the right ones."""
    half = float(delimiter[1]) / 2
    return f'<mrow>{delimiter[0]}<mspace height="{half + _AXIS:.2f}em" depth="{half - _AXIS:.2f}em"/></mrow>'
