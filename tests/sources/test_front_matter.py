import codecs

import pytest

# What templates get of a post, in a form that is easy to compare.
PROBE = "{{ post.title }}|{{ post.tags|map(attribute='name')|join(';') }}|{{ post.article.text }}"

FORMS = {
    "plain": ("---\ntitle: A\ndate: 2020-03-04\n---\nBody", "A||Body"),
    "blank-lines": ("\n\n \n---\ntitle: A\n\ndate: 2020-03-04\n---\nBody", "A||Body"),
    "no-opener": ("title: A\ndate: 2020-03-04\n---\nBody", "A||Body"),
    "long-rules": ("-----  \ntitle: A\ndate: 2020-03-04\n------\nBody", "A||Body"),
    "dots": ("---\ntitle: A\ndate: 2020-03-04\n...\nBody", "A||Body"),
    "json": ('"title":"A",\n"date":"2020-03-04",\n"tags":["x"]\n;;;\nBody', "A|x|Body"),
    "json-braces": (';;;\n{"title": "A", "date": "2020-03-04"}\n;;;\nBody', "A||Body"),
    "tabs": ("---\ntitle: A\ndate: 2020-03-04\ntags:\n\t- x\n\t- y\n---\nBody", "A|x;y|Body"),
    "odd-spaces": ("---\ntitle:\xa0A\ndate: 2020-03-04\ntags:\n\u3000-\xa0x\n---\nBody", "A|x|Body"),
    "case": ("---\nTitle: A\nDATE: 2020-03-04\nTag: x\n---\nBody", "A|x|Body"),
    "no-space": ("---\ntitle:A\ndate：2020-03-04\ntags:ml\n---\nBody", "A|ml|Body"),
    "2020-03-04-prose": ("Note: hi\n\n---\nBody", "||Note: hi Body"),
}
TITLES = {
    "Adam: a tour": "Adam: a tour",
    "[WIP] Kernels": "[WIP] Kernels",
    "3.10": "3.10",
    "null": "null",
    "Top #1 trick": "Top #1 trick",
    "Notes # a comment": "Notes",
    "Learning #python #文章标题": "Learning #python",
    "*args and `kwargs`": "*args and kwargs",
    "'Tis so": "&#39;Tis so",
    '"Attention" explained': "&#34;Attention&#34; explained",
    '"Quoted: yes" # why': "Quoted: yes",
    "Two\n  lines: here": "Two lines: here",
    ">\n  Folded\n  text": "Folded text",
}


def test_every_form_reads_alike(site):
    site.write("theme/post.html", PROBE)
    for name, (text, _) in FORMS.items():
        site.write(f"content/_posts/{name}.md", text)
    for number, typed in enumerate(TITLES):
        site.post(f"t{number}", title=typed)
    site.post("typed", tags="[no, 010, 2026, 1.10, 12:30]", draft='"false"')
    site.post("lone", tags="a, b c", extension="MARKDOWN")
    site.build("--strict")
    assert {name: site.read(f"{name}/") for name in FORMS} == {name: form[1] for name, form in FORMS.items()}
    assert [site.read(f"t{n}/").split("|")[0] for n in range(len(TITLES))] == list(TITLES.values())
    assert site.read("typed/") == "typed|no;010;2026;1.10;12:30|Text."
    assert site.read("lone/") == "lone|a, b c|Text."


SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "notepad-unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_post_and_a_config_survive_being_saved_again(site, save):
    site.configure(title="学习笔记")
    files = [site.root / "_config.yml", site.post("a", "Café\n第二行\n\n```py\nx = 1\n```", title="卷积")]
    site.build()
    clean = site.output()
    for file in files:
        file.write_bytes(save(file.read_text("utf-8")))
    site.build()
    assert site.output() == clean


def test_the_config_and_cell_options_are_as_forgiving(site):
    site.configure("per_page：5\n", title="Notes: volume #2")
    cell = "#| label:tbl-a\n#| tbl-cap: 损失: 随轮数下降\nprint(1)"
    site.post("a", f"```{{python}}\n{cell}\n```")
    site.build("--strict")
    assert "Notes: volume #2" in site.read("")
    assert "损失: 随轮数下降</figcaption>" in site.read("a/")


def test_the_locale_does_not_matter(site):
    site.post("卷积", tags="学习")
    site.build(env={"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"})
    assert {"卷积/index.html", "tags/学习/index.html"} <= site.output().keys()


def test_all_faults_are_reported_together_and_nothing_is_published(site):
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    site.post("yaml", more="tags: [a, b\ndraft: true\n")
    site.post("twice", more="draft: true\nDraft: false\n")
    site.post("unsure", draft="maybe")
    site.post("bomb", more=bomb)
    site.post("deep", more="x: " + "[" * 500 + "]" * 500 + "\n")
    site.write("content/_posts/open.md", "---\ntitle: A\ndraft: true\nBody")
    site.write("content/_posts/toml.md", "+++\ndraft = true\n+++\n")
    site.write("content/_posts/gbk.md", "---\ndate: 2020-01-02\ntitle: 卷积\n---\n".encode("gbk"))
    site.write("content/_posts/huge.md", "x" * (10 * 2**20 + 1))
    site.write("content/_drafts/unfinished.md", "---\ntags: [\n---\n")
    said = site.build(status=1)
    for expected in (
        "yaml.md:4: this is not valid YAML",
        "twice.md:5: `draft` is set twice",
        "unsure.md:4: `draft` is `maybe`",
        "YAML holds more than 100,000 values",
        "deep.md:4: YAML is nested more than 50 deep",
        "open.md:1: the front matter never ends",
        "toml.md:1: TOML front matter",
        "gbk.md:3: the file is not UTF-8",
        "huge.md:1: the file is larger than the limit of 10 MB",
    ):
        assert expected in said
    assert "unfinished" not in said
    assert not site.public.exists()


def test_a_misspelt_draft_key_is_not_published(site):
    site.post("a", drfat="true")
    site.post("b", publised="false")
    said = site.build(status=1)
    assert "a.md:4" in said
    assert "Did you mean `draft`?" in said
    assert "Did you mean `published`?" in said


@pytest.mark.parametrize("key", ["title", "subtitle", "description", "excerpt", "abstract"])
def test_a_comment_in_the_front_matters_text_is_not_published(site, key):
    site.post("a", **{key: "Shown `<!-- code -->` <!-- zq7secret --> too"})
    site.build("--strict")
    assert not [path for path, data in site.output().items() if b"zq7secret" in data]
    assert "&lt;!-- code --&gt;" in site.read("a/")
    site.post("a", **{key: "Shown %% zq7secret %% and %%zq7secret%%, `%% code %%`"})
    site.build("--strict")
    assert not [path for path, data in site.output().items() if b"zq7secret" in data]
    assert "%% code %%" in site.read("a/")


@pytest.mark.parametrize("title", ["On %%time and %%timeit", "Why 5 %% 2 and x %% y differ"])
def test_code_in_a_title_is_no_comment(site, title):
    site.post("a", title=title)
    site.build("--strict")
    assert title in site.read("a/")
