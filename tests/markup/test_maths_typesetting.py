import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlblog.features.maths.dialect import STAND_INS
from mlblog.features.maths.plain import plain_text
from mlblog.features.maths.settings import MathsStyle
from mlblog.features.maths.typesetting import Formula, standalone, typeset


def displayed(*texs, **style):
    return typeset([Formula(tex, True) for tex in texs], MathsStyle(**style))


def inline(*texs):
    return typeset([Formula(tex, False) for tex in texs], MathsStyle())


def mathml(tex, **style):
    result = displayed(tex, **style)
    assert result.errors == {}
    return result.html[0]


def numbers(html):
    return re.findall(r'class="math-number"[^>]*>([^<]*)', html)


def test_inline_and_display():
    result = typeset([Formula(r"\alpha", False), Formula("x", True)], MathsStyle())
    assert result.html == [
        "<math><mi>α</mi></math>",
        '<span class="math-display" tabindex="0"><math display="block"><mi>x</mi></math></span>',
    ]
    assert result.characters == "α"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"\begin{matrix}a\\\\b\end{matrix}", r"\begin{matrix}a\\b\end{matrix}"),
        (r"\begin{matrix}a\\\ b\cr c\end{matrix}", r"\begin{matrix}a\\b\\c\end{matrix}"),
        (r"\begin{align\*}a&=b\\\\\end{align\*}", r"\begin{aligned}a&=b\end{aligned}"),
        (r"x\^2 + a^\* + y\_{i}", "x^2 + a^* + y_{i}"),
        (r"\\{a\\}\\,\\|b\\|", r"\{a\}\,\|b\|"),
        (r"\\frac{a}{b}", r"\frac{a}{b}"),
        ("50% + x % a remark", r"50\% + x"),
        (r"a\\b", r"\begin{gathered}a\\b\end{gathered}"),
        (r"a&=b\\&=c", r"\begin{aligned}a&=b\\&=c\end{aligned}"),
        (r"\begin{split}a&=b\\&=c\end{split}", r"\begin{aligned}a&=b\\&=c\end{aligned}"),
        (r"\begin{eqnarray*}a&=&b\end{eqnarray*}", r"\begin{aligned}a&=b\end{aligned}"),
        (r"\begin{alignat*}{1}a&=b\end{alignat*}", r"\begin{aligned}a&=b\end{aligned}"),
        (r"\begin{array}{*{2}{c}@{}}a&b\end{array}", r"\begin{array}{cc}a&b\end{array}"),
        (r"\mbox{if $x$ is}", r"{\text{if }x\text{ is}}"),
        (r"\text{max_depth}", r"\text{max\_depth}"),
        (r"\mathop{\max}\limits_{x}", r"\mathop{\underset{x}{\max}}"),
        (r"\left<a\right>", r"\left\langle a\right\rangle"),
        (r"\textcolor{#f00}{a}b", r"{\color{red}a}b"),
        (r"\textcolor[rgb]{1,.5,.5}{a}\color[RGB]{0,128,0}b", r"{\color{red!50}a}\color{green}b"),
        (r"\color[HTML]{006400}a\color[gray]{1}b", r"\color{DarkGreen}a\color{white}b"),
        (r"\red{a}\textcolor{blue}\mathbf{b}", r"{\color{red}a}{\color{blue}\mathbf{b}}"),
        (r"x_\color{red}{i}^\rm T", r"x_{\color{red}i}^{\rm T}"),
        (r"\text{a\textcolor{red}{b}c}", r"{\text{a}\textcolor{red}{\text{b}}\text{c}}"),
        (r"\colorbox{red}{if $x$}", r"\bbox[red,2px]{\text{if $x$}}"),
        (r"\fbox{if $x$}", r"\boxed{\text{if $x$}}"),
        (r"\operatorname{\mathbb{E}}_x y", r"\mathop{\mathrm{\mathbb{E}}_x}y"),
        (r"\operatorname*{\mathbb E}_x y", r"\mathop{\underset{x}{\mathrm{\mathbb{E}}}}y"),
        (r"\operatorname{arg\,max}\limits_x", r"\operatorname*{arg\,max}_x"),
        (r"\DeclareMathOperator{\N}{\mathcal{N}}\N(0)", r"\mathop{\mathrm{\mathcal{N}}}(0)"),
        (r"A\smallsetminus B\unicode{x3b1}", r"A\setminus B\alpha"),
        (r"\pmatrix{a\cr b}", r"\begin{pmatrix}a\\b\end{pmatrix}"),
        (
            r"\begin{CD}A@>\nabla>g>B\\@.@|\\C@=D\end{CD}",
            r"\begin{matrix}A&\xrightarrow[g]{\nabla}&B\\&&\Big\|\\C&\xlongequal{}&D\end{matrix}",
        ),
    ],
)
def test_other_spellings(written, meant):
    assert mathml(written) == mathml(meant)


@pytest.mark.parametrize(
    ("tex", "address"),
    [
        (r"\href{https://a.test/x_y?q=1&r=%20#z}{x}", "https://a.test/x_y?q=1&r=%20#z"),
        (r"\text{see \href{../a\_b\#c}{this}}", "../a_b#c"),
        (r"\def\to#1{\href{/#1}{#1}}\to x", "/x"),
        (r'\url{https://a.test/"><b>}', 'https://a.test/"><b>'),
    ],
)
def test_a_link_keeps_its_address(tex, address):
    assert [link.get("href") for link in ElementTree.fromstring(mathml(tex)).iter("a")] == [address]


@pytest.mark.parametrize(
    ("tex", "cause"),
    [
        (r"\href{javascript:x()}{x}", "cannot start a link"),
        ("\\href{ Java\tScript:x()}{x}", "cannot start a link"),
        (r"\url{data:text/html,x}", "cannot start a link"),
        (r"\color{tael}x", '"tael" is not a colour'),
        (r'\colorbox{red" title="}{x}', "is not a colour"),
        (r"\color[rgb]{2,0,0}x", "is not a colour"),
        (r"\rule{1}{2em}", '"1" is not a length'),
        (r"\rule{1em}", "lacks an argument"),
        (r"\begin{CD}A@>f>B\end{CD}", "arrow of the diagram is incomplete"),
    ],
)
def test_a_bad_link_colour_length_or_arrow_is_named(tex, cause):
    result = displayed(tex)
    assert cause in result.errors[0]
    assert [element.tag for element in ElementTree.fromstring(result.html[0]).iter()] == ["span", "code"]


@pytest.mark.parametrize("name", ["{<b>&}", r"{\lt b\gt}", "<", "{{{{{<b>}}}}}", r"{\text{<b>}}"])
def test_an_operators_name_stays_text(name):
    html = displayed(rf"\operatorname{name}").html[0]
    assert "<b>" not in html
    assert "<" in "".join(ElementTree.fromstring(html).itertext())


def test_a_length_after_the_end_of_a_row_is_a_gap():
    html = mathml(r"\begin{cases}a\\[1em]b\\[x]\end{cases}")
    assert 'depth="1.3em"' in html
    assert plain_text(html) == "{a; b; [x]"


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"\sigma^2+\ell_1", "σ² + ℓ₁"),
        (r"O(n\log n)", "O(n log n)"),
        (r"\frac{a+b}{2}<\sqrt{x}", "(a+b)/2 < √x"),
        (r"\hat y=\mathbf{w}^\top x_{\theta}", "y\u0302 = wᵀx_θ"),
        (r"e^{-x^2}\quad\text{if }x'", "e^(−x²) if x′"),
        (r"\textcolor{red}{\sin(x)}\phantom{y}", "sin(x)"),
        ("+".join("abcdefghijklmnop"), " + ".join("abcdefghijklmnop")),
    ],
)
def test_plain_text(tex, text):
    assert plain_text(inline(tex).html[0]) == text


def test_formulas_that_stand_alone_in_a_notebook():
    formulas = [
        Formula(r"\eqref{b}", False),
        Formula(r"\def\v{\mathbf v} % secret", False),
        Formula(r"\v\_{i}\pair\ ", False),
        Formula("a\n=1", True, "eq-a"),
        Formula(r"\begin{align}b&=\ref{eq-a}\label{b}\\c\tag*{C}\end{align}", True),
    ]
    assert standalone(formulas, MathsStyle(macros={"pair": "(1,2)"}), {"eq-a": "1", "b": "2"}) == [
        "(2)",
        "",
        r"$\mathbf v_{i}(1,2)\ {}$",
        r"$$\begin{gather*}a =1 \tag{1}\end{gather*}$$",
        r"$$\begin{align*}b&=\text{1} \tag{2}\\ c \tag*{C}\end{align*}$$",
    ]


def test_a_row_may_start_with_a_group_or_a_bar():
    assert mathml(r"\begin{matrix}a\\{b}\\|c|\end{matrix}").count("<mtr>") == 3


@pytest.mark.parametrize("name", STAND_INS)
def test_stand_ins(name):
    assert "<math" in mathml(f"\\{name}" + ("=" if name == "centernot" else "{000000}{b}{c}"))


def test_an_escaped_underscore_follows_the_setting():
    assert "<msub>" not in mathml(r"a\_b")
    assert mathml(r"a\_b", escaped_underscore="subscript") == mathml("a_b")
    assert "a_b" in mathml(r"\text{a\_b}", escaped_underscore="subscript")


def test_chinese():
    assert re.sub("<[^>]*>", "", mathml(r"损失=\text{误差，}x_{中}")) == "损失=误差，x中"


def test_one_counter_serves_environments_and_labels():
    result = typeset(
        [
            Formula(r"\eqref{last}", False),
            Formula(r"\begin{equation}\begin{split}a\\b\end{split}\end{equation}", True),
            Formula("a", True),
            Formula(r"a\\b", True, "eq-x"),
            Formula(r"\begin{align}a\\b\nonumber\\c\tag{式 A}\\d\label{last}\\\end{align}", True),
            Formula(r"x\ref{eq-x}\tag*{$\star$}", True),
            Formula(r"\begin{multline}a\\b\end{multline}", True, "eq-y"),
        ],
        MathsStyle(),
    )
    assert list(map(numbers, result.html)) == [
        [],
        ["(1)"],
        [],
        ["(2)"],
        ["(3)", "(式 A)", "(4)"],
        ["⋆"],
        ["(5)"],
    ]
    assert result.html[0] == '<a class="xref" href="#last">(4)</a>'
    assert '<a class="xref" href="#eq-x">2</a>' in result.html[5]
    assert result.numbers == {"eq-x": "2", "last": "4", "eq-y": "5"}
    assert re.findall(' id="(.*?)"', "".join(result.html)) == result.anchors == ["eq-x", "last", "eq-y"]
    assert result.errors == {}


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"a\tag 1", ["(1)"]),
        (r"\begin{aligned}a&=b\\&=c\tag{2}\end{aligned}", ["(2)"]),
        (r"\begin{aligned}a&=b\tag{1}\\&=c\tag{2}\end{aligned}", ["(1)", "(2)"]),
        (r"\begin{equation}a\end{equation}\tag{7}", ["(7)"]),
        (r"a\tag{1}\\b\tag{<i>}", ["(1)", "(&lt;i&gt;)"]),
    ],
)
def test_tags_wherever_people_put_them(tex, expected):
    assert numbers(mathml(tex)) == expected


def test_a_tag_in_an_inline_formula():
    assert numbers(inline(r"a\tag{1}").html[0]) == ["(1)"]


def test_faults_in_references():
    result = displayed(r"a\label{x}", r"b\label{x}", r"\eqref{y}")
    assert "used twice" in result.errors[1]
    assert 'no equation has the label "y"' in result.errors[2]
    assert "".join(result.html).count('id="x"') == 1


def test_a_failure_shows_its_tex_and_keeps_its_number():
    result = typeset(
        [Formula(r"\lamda<b>\label{a}", True, "eq-x"), Formula(r"c\label{b}", True)], MathsStyle()
    )
    assert r'<code class="math-error">\lamda&lt;b&gt;\label{a}</code>' in result.html[0]
    assert result.errors == {0: r'unknown command "\lamda". Check its spelling, or define it as a macro'}
    assert result.numbers == {"eq-x": "1", "a": "1", "b": "2"}
    assert re.findall(' id="(.*?)"', "".join(result.html)) == result.anchors


@pytest.mark.parametrize(
    ("definition", "use", "meant"),
    [
        (r"\newcommand{\R}{\mathbf{R}}", r"\R", r"\mathbf{R}"),
        (r"\newcommand\f[2]{#2\alpha#1}", r"\f x{y+z}", r"y+z\alpha x"),
        (r"\newcommand{\p}[2][2]{#2^#1}", r"\p a\p[3]b", "a^2b^3"),
        (r"\def\b{\mathbf}\def\v#1{\b{#1}}", r"\v x", r"\mathbf{x}"),
        (r"\DeclareMathOperator*{\am}{am}", r"\am_x", r"\operatorname*{am}_x"),
        (r"\let\old\vec\renewcommand{\vec}[1]{\old{#1'}}", r"\vec x", r"\vec{x'}"),
        (r"\def\a{1}\providecommand{\a}{2}", r"\a", "1"),
    ],
)
def test_a_post_defines_macros(definition, use, meant):
    assert displayed(definition, use).html == ["", mathml(meant)]


def test_macros_and_numbers_end_with_their_document():
    macros = {"pair": "(#1,#2)"}
    assert displayed(r"\def\pair{0}\def\mine{1}", r"a\label{x}", macros=macros).errors == {}
    result = displayed(r"\pair ab", r"\mine", r"a\label{x}", macros=macros)
    assert result.html[0] == mathml("(a,b)")
    assert list(result.errors) == [1]
    assert result.numbers == {"x": "1"}


@pytest.mark.parametrize(
    ("tex", "cause"),
    [
        (r"\def\a{\a}\a", "expands too far"),
        (r"\def\a#1{\a{#1#1}}\a x", "expands too far"),
        (r"\let\d\def\d\a#1{\a{#1#1}}\a x", "cannot rename"),
        (r"\def\a#1{#1}\a", "lacks an argument"),
        ("x" * 10_001, "longer than 10,000"),
        ("{" * 9_000, "nested more than 100"),
        ("(x+" * 40, "left open"),
        ("{" + r"\langle" * 40 + "}" + ")" * 40, "left open"),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("convert", [displayed, inline])
def test_runaways_are_refused(tex, cause, convert):
    result = convert(tex, "x")
    assert list(result.errors) == [0]
    assert cause in result.errors[0]


def test_many_brackets_are_fine_when_they_close():
    assert mathml(r"\\".join([r"\left(f(x]\right.+(a"] * 30) + "(" * 20 + ")" * 20).count("<mtr>") == 30


def test_sizes_are_set_where_validators_take_them():
    html = mathml(r"\sum_{\substack{a\\b}}{\scriptstyle\sin x}")
    assert re.findall(r"<(\w+)[^>]*scriptlevel", html) == ["mstyle", "mstyle"]
    assert ElementTree.fromstring(html).find(".//mstyle/mtable") is not None


def test_a_long_inline_formula_wraps_or_scrolls():
    terms = "+".join(f"a_{n}x^{n}" for n in range(9))
    wrapped, scrolled = inline(terms, rf"\sqrt{{{terms}}}").html
    assert "<mo>+</mo></math><wbr><math>" in wrapped
    assert wrapped.replace("</math><wbr><math>", "") in mathml(terms).replace(' display="block"', "")
    assert scrolled.startswith('<span class="math-long" tabindex="0"><math><msqrt>')


PIECES = [
    r"\tag{\ref{c}}",
    *(r"\color{red}", r"\colorbox{red}", r"\href{/a}", r"\rule{1em}{1em}", r"\\[1em]", r"\boxed", r"\Big("),
    *(r"\begin{CD}", r"\end{CD}", "@>", ">", "@V", "V", r"\operatorname", r"\hat", r"\overline"),
    *'x1{}&^_%$#<"\n 中\\',
    *(
        r"\\",
        r"\tag{<a>}",
        r"\tag",
        r'\label{"b}',
        r"\label{c}",
        r"\eqref{c}",
        r"\nonumber",
        r"\text{",
        r"\frac",
    ),
    *(
        r"\begin{align}",
        r"\end{align}",
        r"\begin{cases}",
        r"\end{cases}",
        r"\def\m#1",
        r"\m",
        r"\left(",
        r"\right)",
    ),
]
FORMULAS = st.builds(
    Formula, st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.booleans(), st.just("")
)


@given(st.lists(FORMULAS, max_size=4), st.booleans())
def test_any_tex_gives_sound_markup_with_the_promised_ids(formulas, is_labelled):
    formulas = [Formula(f.tex, f.display, f"eq-{n}") if is_labelled else f for n, f in enumerate(formulas)]
    result = typeset(formulas, MathsStyle())
    html = "".join(result.html).replace("<wbr>", "")
    elements = list(ElementTree.fromstring(f"<p>{html}</p>").iter())
    assert sorted(element.get("id") for element in elements if "id" in element.attrib) == sorted(
        result.anchors
    )
    assert "mlblog" not in html
    assert "mlblog" not in "".join(standalone(formulas, MathsStyle(), result.numbers))
    assert plain_text(html).isprintable()
