"""What an author hid is in no part of the article, or it stops the build."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlblog.runtime.values import CellResult, Output

HIDING = [
    "<!-- SECRET -->",
    "a <!-- SECRET\n\n# SECRET\n```\nSECRET --> b",
    "<!-- SECRET\n\n- SECRET\n-->",
    "<！-- SECRET -->",
    "< ！-- SECRET -->",
    "<div>\n<!-- SECRET\n\nSECRET -->\n</div>",
    "| a | b |\n|-|-|\n| x <!-- SECRET | SECRET --> | y |",
    "![a <!-- SECRET -->](a.png)",
    "# A <!-- SECRET -->",
    "{% raw %}<!-- SECRET -->{% endraw %}",
    "a %% SECRET %% b %%SECRET%%",
    "中文%%SECRET%%中文",
    "v2%%SECRET%% and %%SECRET 500%% and %%%SECRET%%% and %%note: SECRET %%b",
    "In 2020%% SECRET %% we",
    "%%todo SECRET\n\nSECRET\n%%",
    "http://a.b/c%%SECRET%%",
    "$$ a <!-- SECRET --> b $$ and $$ <!-- SECRET --> c $$",
    "< !-- SECRET -->",
    "{% comment why %}SECRET{% endcomment %}",
    "\\begin{comment}\nSECRET\n\\end{comment}",
    "\\iffalse\nSECRET \\iff\n\n\\ifx\\a\\b SECRET \\else SECRET \\fi SECRET\n\\fi",
    "a \\iffalse SECRET \\fill SECRET \\fi b",
    "{% if false %}\nSECRET\n\n{% if a %}SECRET{% else %}SECRET{% endif %}SECRET\n{% endif %}",
    "a {%- if 0 -%}SECRET{% endif %}",
    "`SECRET`{=latex}",
    "```{comment}\nSECRET\n```",
    "::: {.d-none}\nSECRET\n:::",
    "::: {.content-hidden when_format=“html”}\nSECRET\n:::",
    "| SECRET |\n|-|\n\n: SECRET {.content-hidden}",
    "%%\nSECRET\n\nSECRET\n%%",
    "{% comment %}\nSECRET\n{% endcomment %}",
    "[SECRET *a*]{.content-hidden}",
    '[SECRET]{.content-visible when-format="pdf"}',
    "![SECRET](SECRET.png){.hidden}",
    "::: {.content-hidden}\nSECRET[^s] [a](SECRET.pdf)\n:::\n\n[^s]: SECRET",
    '::: {.content-hidden unless-meta="shown"}\nSECRET\n:::',
    "## SECRET {.hidden}\nSECRET\n\n### SECRET\n\n## Shown",
    "```{=latex}\nSECRET\n```",
    "```{.python .hidden}\nSECRET\n```",
    "```{mermaid}\n%%| include: false\nSECRET\n```",
    *(
        f"```{{python}}\n{lines}\nSECRET\n```"
        for lines in (
            "# a comment\n#| include: false",
            "%%time\n#| echo: false",
            "import os\n\n  # | echo: no",
            "#|echo:false",
            "#| Echo = FALSE",
            "#hide",
            "# hide_input",
            "#| hide",
            "#| tags: [remove-cell]",
            "#| classes: content-hidden",
            "#｜ echo: false",
            "|# echo: false",
            "# include: false",
            "x = 1  #| echo: false",
            "#| hide-input: true",
            "#| execute:\n#|   echo: false",
        )
    ),
    "```{python}\nshown = 1\nSECRET  #| hide_line\n```",
    "```{r setup, echo=F}\nSECRET\n```",
    "```{r}\n#| include: false\nSECRET\n```",
    "```{ojs}\n//| echo: false\nSECRET\n```",
]
FRAMES = {
    "plain": lambda text: text,
    "quote": lambda text: "> " + text.replace("\n", "\n> "),
    "list": lambda text: "- a\n\n  " + text.replace("\n", "\n  "),
    "div": lambda text: f":::: {{.callout-note}}\n{text}\n::::",
    "tag": lambda text: f"{{% note %}}\n{text}\n{{% endnote %}}",
}


@pytest.mark.parametrize("dialect", ["hexo", "quarto"])
@pytest.mark.parametrize("text", HIDING)
def test_it_is_in_no_part_of_the_article(rendered, text, dialect):
    page = rendered(f"Before\n\n{text}\n\nAfter", dialect=dialect)
    assert "SECRET" not in repr(page) and "After" in page.article.html


@given(st.lists(st.tuples(st.sampled_from(HIDING), st.sampled_from(list(FRAMES))), min_size=1, max_size=4))
def test_wherever_it_stands(rendered, parts):
    page = rendered("\n\n".join(FRAMES[frame](text) for text, frame in parts) + "\n\nAfter")
    assert "SECRET" not in repr(page) and "After" in page.article.html


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("[a\n\nb]{.content-hidden}", 3),
        ("a\n\n::: {.content-hiden}\nb\n:::", 3),
        ("::: {.content-hidden\nb\n:::", 1),
        ("```{python}\n1\n#| ecoh: false\n```", 3),
        ("```{python}\n#| echo false\n```", 2),
        ("```{python}\n#| code-hidden: true\n```", 2),
        ("```{python}\n#| show: false\n```", 2),
        ("a\n\n[b]{content-hidden}", 3),
        ("a\n\n{% hide %}\nb\n{% endhide %}", 3),
        ("a {% Secret 1234 %}b{% endSecret %}", 1),
        ('a\n\n<div class="content-hidden">b</div>', 3),
        ('::: {.content-hidden when-format="htlm"}\nb\n:::', 1),
        ('::: {.content-hidden when-fromat="html"}\nb\n:::', 1),
    ],
)
def test_an_attempt_that_fails_stops_the_build(rendered, text, line):
    assert [problem.line for problem in rendered(text).outline.problems if not problem.is_warning] == [line]


@pytest.mark.parametrize(
    "text",
    [
        "`%% KEPT %%` `<!-- KEPT -->`",
        "50%% KEPT 60%%",
        "use %%time KEPT %%bash",
        "%%time KEPT\n\nand %%bash",
        "In R, 5 %% 2 is KEPT, and n %% 3 is not.",
        "x %% y\n\nKEPT\n\na %% b",
        'Use "%%time" KEPT or "%%bash", %%R, then printf("100%%").',
        "%p%% KEPT\n\n%p%% b",
        "The operator %%, KEPT, is %%.",
        "%%time KEPT and %% a note %%",
        "<style>@media print { .hidden { content: 'KEPT' } }</style>",
        '<script>if (a) { $(".hidden").text("KEPT") }</script>',
        "::: {.d-none .d-md-block}\nKEPT\n:::",
        "```{python}\n# | a | KEPT |\n# |---|---|\n```",
        "```{python}\n# #| echo: false\n# output: false\nKEPT\n```",
        "{# KEPT #}",
        "    <!-- KEPT\n    -->",
        "{% codeblock %}\n%% KEPT %%\n{% endcodeblock %}",
        "el.hidden {KEPT.hidden}",
        "```{python}\ns = '''\n#| include: false\nKEPT'''\n```",
    ],
)
def test_what_only_looks_alike_stays(rendered, text):
    page = rendered(text)
    assert "KEPT" in page.article.html and page.outline.problems == ()


def test_a_hexo_site_has_the_comments_of_nunjucks(site):
    site.write("package.json", '{"hexo": {"version": "7.0.0"}}')
    site.post("a", "a {# SECRET #} {#id} ${#list[@]} {#SECRET#}\n\n{# SECRET\n\nSECRET #}\n@fig-none")
    site.post("b", "{# KEPT #}", disableNunjucks="true")
    assert "a.md:10: warning: nothing shown" in site.build()
    assert [path for path, data in site.output().items() if b"SECRET" in data] == []
    assert "{#id} ${#list[@]}" in site.read("a/") and "KEPT" in site.read("b/")


def test_a_comment_that_is_never_closed_is_obeyed_and_reported(rendered):
    page = rendered("a <!-- b\n\nc -->\n\n<!-- SECRET\n\nSECRET")
    assert "SECRET" not in repr(page) and [problem.line for problem in page.outline.problems] == [5]


@pytest.mark.parametrize(
    "text", ["a\n[//]: # (SECRET (b))", "Use <script> so.\n\n%% SECRET %%\n\n<script>1</script>"]
)
def test_a_comment_beside_other_syntax(rendered, text):
    assert "SECRET" not in repr(rendered(text))


def test_paragraphs_that_may_be_no_comment_are_hidden_with_a_warning(rendered):
    page = rendered("a\n\nb %% SECRET\n\nSECRET %% c")
    assert "SECRET" not in repr(page) and [problem.line for problem in page.outline.problems] == [3]


def test_what_html_hides_is_in_the_page_alone(rendered):
    article = rendered('a <span hidden>ANSWER</span> <i style="display: none">ANSWER</i>\n\nb').article
    assert "ANSWER" in article.html and "ANSWER" not in article.text + article.excerpt + article.summary


def test_hidden_cells_run_and_are_not_shown(rendered, program_of):
    text = "::: hidden\n```{python}\n1\n```\n`{python} 2`\n:::\n\n`{python} 3`"
    program, _ = program_of(text)
    assert (len(program.cells), program.unshown) == (3, {0, 1})
    results = [CellResult(((Output("text", word),),)) for word in ("SECRET", "SECRET", "three")]
    assert rendered(text, results).article.text == "three"


def test_notes_are_numbered_without_the_hidden_ones(rendered):
    text = "a[^x]\n\n::: hidden\nb[^y]\n:::\n\nc[^z]\n\n[^x]: one\n[^y]: SECRET\n[^z]: two"
    assert rendered(text).outline.anchors == ("fnref1", "fnref2", "fn1", "fn2")


def test_an_option_without_effect_is_named_once_and_fails_no_strict_build(site):
    site.post("a", "```{python}\n#| eval: false\n#| fig-dpi: 9\n```\n![](a.md){fig-align=left}")
    said = site.build("--strict")
    assert "`fig-dpi` (content/_posts/a.md:7)" in said and "`fig-align=` (content/_posts/a.md:9)" in said
    assert "fig-dpi" not in site.build("--strict")


def test_a_fence_in_one_comment_does_not_undo_the_next(rendered):
    assert "SECRET" not in repr(rendered("a <!-- b\n```\nc --> d\n\ne %%SECRET%%"))


@pytest.mark.parametrize(
    "text", ["\\iffalse a \\else shown \\fi", "{% if false %}a{% else %}shown{% endif %}"]
)
def test_the_other_branch_of_a_false_condition_is_shown(rendered, text):
    assert rendered(text).article.text.startswith("shown")
