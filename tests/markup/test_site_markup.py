"""Markup as a whole site sees it."""

from harness import Preview

KBD = '<kbd title="{{ options.get("title", "") }}">{{ args | join("+") }}</kbd>'
CARD = '<div class="card"><img src="/logo.txt" alt="">{{ markdown(text) }}{{ body }}</div>'


def test_a_site_adds_and_replaces_tags(site):
    site.configure(url="https://notes.test/lab/")
    site.write("content/logo.txt", "")
    site.write("theme/tags/kbd.html", KBD)
    site.write("theme/tags/card.html", CARD)
    site.write("theme/tags/note.html", "<aside>{{ source | trim }}</aside>")
    site.post(
        "a", "Press {% kbd Ctrl '<' %}.\n\n{% card *T* %}\n[b](/a/)\n{% endcard %}\n{% note %}<{% endnote %}"
    )
    site.build("--strict")
    page = site.read("a/")
    assert '<p>Press <kbd title="">Ctrl+&lt;</kbd>.</p>' in page
    assert 'src="/lab/logo.txt" alt=""><em>T</em><p><a href="/lab/a/">b</a></p></div>' in page
    assert "<aside>&lt;</aside>" in page


def test_a_failing_template_is_named_with_its_line(site):
    site.write("theme/tags/undefined.html", "<b>\n{{ nothing }}</b>")
    site.write("theme/tags/malformed.html", "\n\n{% if %}")
    site.post("a", "{% undefined %}\n{% malformed %}")
    output = site.build(status=1)
    assert "theme/tags/undefined.html:2: this template fails: 'nothing' is undefined" in output
    assert "theme/tags/malformed.html:3: " in output and "content/_posts/a.md:6" in output


def test_links_to_a_draft_give_nothing_away(site):
    site.post("zq7canary", folder="_drafts")
    links = (
        "{% post_link zq7canary %} [soon](../_drafts/zq7canary.md) <a href='../_drafts/zq7canary.md'>b</a>"
    )
    site.post("a", f"{links}\n\n```{{python}}\n6 * 7\n```")
    assert "a.md:5: warning" in site.build()
    output = site.output()
    assert "a/a.ipynb" in output and ">42</pre>" in site.read("a/")
    assert [path for path, data in output.items() if b"zq7canary" in data] == []


def test_an_escaped_underscore_is_asked_about_until_the_site_says(site):
    site.post("a", r"$batch\_size$" + "\n\n" + r"$x\_i$ $y\_i$")
    assert site.build().count("a.md:7: warning: `\\_` is shown as an underscore") == 1
    site.configure("math: {escaped_underscore: subscript}")
    site.build("--strict")
    assert "<msub><mi>x</mi><mi>i</mi></msub>" in site.read("a/")


def test_punctuation_after_a_formula_never_starts_a_line(site, page):
    site.post("a", "\n\n".join("字" * count + "$x+y$。后" for count in range(10, 25)))
    with Preview(site.root, "-p", 0) as preview:
        page.set_viewport_size({"width": 360, "height": 800})
        page.goto(f"{preview.url}a/")
        lines = page.locator(".math-tied").evaluate_all("""spans => spans.map((span) => {
            const [formula, mark] = [...span.childNodes].map((node) => {
                const range = new Range();
                range.selectNode(node);
                return range.getBoundingClientRect();
            });
            return mark.left >= formula.right - 1;
        })""")
    assert lines == [True] * 15


def test_captions_stay_text_and_take_values(site):
    caption = "<UNK> & </script> *is*"
    values = "`{python} name`, $x = `{python} 1 / 4`$"
    cell = f"```{{Python}}\n#| tbl-cap: {caption} {values}\nname = '*a_b*'\nprint(1)\n```"
    site.write("content/_posts/a.svg", "<svg/>")
    site.post("cell", cell)
    site.post("spaced", "```{ python }\nprint(6 * 7)\n```")
    site.post("image", f"![{caption}](a.svg){{#fig-a}}")
    site.post("table", f"| a |\n|---|\n| 1 |\n\n: {caption} {{#tbl-a}}")
    site.build("--strict")
    for name in ("cell", "image", "table"):
        assert "&lt;UNK&gt; &amp; &lt;/script&gt; <em>is</em>" in site.read(f"{name}/"), name
    assert "<em>is</em> *a_b*, <math><mi>x</mi><mo>=</mo><mn>0.25</mn></math>" in site.read("cell/")
    assert ">42" in site.read("spaced/")
