from base64 import b64encode
from io import BytesIO

import nbformat
from nbformat import v4
from notebooks import code, markdown, notebook
from PIL import Image
from turbohtml import parse

HEAD = "---\ntitle: Book\ndate: 2020-01-02\ncategories: [a, b]\n{}---"


def png(width):
    Image.new("RGB", (width, 5)).save(file := BytesIO(), "png")
    return {"image/png": b64encode(file.getvalue()).decode()}


def write(site, *cells, more=""):
    notebook = v4.new_notebook(cells=[v4.new_raw_cell(HEAD.format(more)), *cells])
    return site.write("content/_posts/book.ipynb", nbformat.writes(notebook))


def test_stored_outputs_and_attachments_are_shown_and_nothing_runs(site):
    outputs = [
        v4.new_output("stream", text="10%\r"),
        v4.new_output("stream", text="\x1b[31m100%\x1b[0m\n"),
        v4.new_output("stream", name="stderr", text="/home/me/lib/x.py:3: UserWarning: careful\n"),
        v4.new_output("display_data", png(11)),
    ]
    write(
        site,
        v4.new_markdown_cell("soft\nbreak ![a](attachment:image.png)", attachments={"image.png": png(7)}),
        v4.new_markdown_cell("![b](attachment:image.png)", attachments={"image.png": png(9)}),
        v4.new_code_cell("raise SystemExit('```')", outputs=outputs),
        v4.new_code_cell("secret = 1", metadata={"tags": ["remove-cell"]}),
    )
    assert "0 ran" in site.build("--strict")
    page, files = site.read("book/"), site.output()
    assert "100%" in page
    assert "x.py:3: UserWarning" in page
    assert not any(word in page for word in ("10%", "/home/me", "secret", "soft<br"))
    assert sorted(Image.open(BytesIO(files[p])).width for p in files if p.endswith(".png")) == [7, 9, 11]
    assert {"categories/a/index.html", "categories/b/index.html"} <= files.keys()


def test_a_notebook_that_asks_to_run_fails_at_its_line_in_the_file(site):
    stale = [v4.new_output("stream", text="old")]
    write(site, v4.new_code_cell("print('new', 6 * 7)", outputs=stale), more="execute: true\n")
    site.build()
    assert "new 42" in site.read("book/")
    file = write(site, v4.new_code_cell("x = 1\n1 / 0"), more="execute:\n  enabled: true\n")
    line = next(number for number, text in enumerate(file.read_text().split("\n"), 1) if "1 / 0" in text)
    assert f"content/_posts/book.ipynb:{line}: ZeroDivisionError" in site.build(status=1)


def test_a_damaged_notebook_is_named(site):
    site.write("content/_posts/book.ipynb", '{\n "cells": [\n<<<<<<< HEAD\n')
    assert "book.ipynb:3: not a notebook" in site.build(status=1)


def test_includes_are_expanded_tracked_and_placed(site):
    site.post("a", "{{< include _parts/one.qmd >}}\n\nAfter [x](nowhere).", extension="qmd")
    site.write("content/_posts/_parts/one.qmd", "First.\n\n{{< include two.qmd >}}\n")
    site.write("content/_posts/_parts/two.qmd", "\n\nSecond [y](missing).")
    said = site.build()
    assert "_parts/two.qmd:3: warning" in said
    assert "a.qmd:7: warning" in said
    site.write("content/_posts/_parts/two.qmd", "Changed.")
    site.build()
    assert "Changed." in site.read("a/")
    site.write("content/_posts/_parts/two.qmd", "{{< include one.qmd >}}")
    (site.root.parent / "outside.md").write_text("dummy")
    site.post("b", "{{< include ../../../outside.md >}}")
    said = site.build(status=1)
    assert "two.qmd:1: `one.qmd` includes itself" in said
    assert "b.md:5: `../../../outside.md` lies outside the site" in said


def test_first_cells_as_people_write_them(site):
    site.write(
        "theme/post.html",
        "{{ post.title }}|{{ post.description }}|{{ post.meta.categories }}|{{ post.article.text }}",
    )
    fastpages = '# "Adam: a tour"\n> "Why it works"\n\n- toc: true\n- categories: [ml, maths]\n'
    firsts = {
        "ruled": ("---\n# Title\nIntro\n\n---", "||()|Title Intro"),
        "noted": ("---\n# Title\nNote: read on\n\n---", "||()|Title Note: read on"),
        "fastpages": (fastpages, "Adam: a tour|Why it works|((ml,), (maths,))|"),
        "bullets": ("# Steps\n> Quoted\n\n- first: this", "Steps||()|Quoted first: this"),
        "options": ("---\ntoc: false\n---\n# Adam {#sec-adam}\nText", "Adam||()|Text"),
    }
    for name, (source, _) in firsts.items():
        site.write(f"content/_posts/2020-01-02-{name}.ipynb", notebook(markdown(source)))
    site.write("content/_posts/2020-01-02-plain.md", "\n# Adam\n\nText")
    site.build("--strict")
    for name, (_, expected) in (firsts | {"plain": ("", "Adam||()|Text")}).items():
        assert site.read(f"2020-01-02-{name}/").replace("&#39;", "") == expected


def test_each_cell_keeps_its_own_footnotes(site):
    write(site, markdown("One[^1]\n\n[^1]: First note"), markdown("Two[^1] `[^1]`\n\n[^1]: Second note"))
    site.build("--strict")
    page = site.read("book/")
    assert page.index("First note") < page.index("Second note")
    assert "<code>[^1]</code>" in page


def test_a_cells_metadata_can_hide_it(site):
    output = [v4.new_output("stream", text="zq7secret")]
    write(
        site,
        code("zq7secret", metadata={"hide_input": True}),
        code("zq7secret", metadata={"echo": False}),
        code("shown", outputs=output, metadata={"tags": ["hide-output"]}),
        markdown("zq7secret", metadata={"tags": ["hide_cell"]}),
        markdown("#hide\nzq7secret"),
        markdown("#| include: false\nzq7secret"),
        code("zq7secret", metadata={"tags": ["private"]}),
        code("zq7secret", metadata={"nbsphinx": "hidden"}),
        code("zq7secret", outputs=output, metadata={"_kg_hide-input": True, "_kg_hide-output": True}),
    )
    site.build("--strict")
    assert not any(b"zq7secret" in data for data in site.output().values())


def test_code_that_is_collapsed_in_jupyter_is_folded(site):
    cells = code("first", metadata={"jupyter": {"source_hidden": True}}), code("second")
    site.write("content/_posts/2020-01-02-n.ipynb", notebook(*cells))
    site.build("--strict")
    (folded,) = parse(site.read("2020-01-02-n/")).select("details.code-fold code")
    assert folded.text == "first"
