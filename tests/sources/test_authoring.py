import json
import re
import subprocess
import sys
from html import unescape

from harness import REPOSITORY


def test_init_gives_a_site_with_a_plot(site):
    site.run("init", "../fresh", env={"TZ": "Asia/Tokyo"})
    site.root, site.public = site.root.parent / "fresh", site.root.parent / "fresh/public"
    assert "timezone: Asia/Tokyo" in (site.root / "_config.yml").read_text()
    assert ".mlblog/" in (site.root / ".gitignore").read_text()
    assert site.run("new", "My New Post").strip() == "content/_posts/My-New-Post.md"
    subprocess.run([sys.executable, REPOSITORY / "build.py", "--strict"], cwd=site.root, check=True)
    assert any(re.fullmatch(r"\d{4}/\d\d/\d\d/hello-world/fig-line-\w+\.svg", path) for path in site.output())
    assert "My New Post" in site.read("")
    assert "a site is here already" in site.run("init", status=1)


def test_new_names_files_safely_and_titles_read_back(site):
    site.write("theme/post.html", "{{ post.title }}")
    names = {
        'Top #1 "trick": x/y': "Top-1-trick-x-y",
        "注意力机制": "注意力机制",
        "???": "untitled",
        "!!!": "untitled-1",
        "con": "con-post",
        "why?": "why",
        "Why!": "Why-1",
        "{{ date }}": "date",
    }
    for title, name in names.items():
        assert site.run("new", title).strip() == f"content/_posts/{name}.md"
    site.build()
    assert {unescape(site.read(f"{name}/")): name for name in names.values()} == names


def test_new_with_hexos_flags_and_scaffolds(site):
    site.configure(new_post_name=":year-:month-:day-:title.md", permalink="p/:abbrlink/")
    site.write(
        "scaffolds/photo.md", 'layout: {{ layout }}\ntitle: "{{ title }}!"\n# mine\n---\nOn {{ title }}\n'
    )
    said = site.run("new", "photo", "A: b", "-s", "ab", "--date", "2020-03-04", "--tags", "x", "--tags=y z")
    assert (site.root / said.strip()).read_text() == (
        '---\nlayout: photo\ntitle: "A: b!"\n# mine\n'
        "date: 2020-03-04\nabbrlink: ab\ntags: [x, y z]\n---\nOn A: b\n"
    )
    assert said.strip() == "content/_posts/2020-03-04-ab.md"
    assert site.run("new", "page", "about").strip() == "content/about/index.md"
    assert site.run("new", "draft", "two", "words").strip() == "content/_drafts/two-words.md"
    site.write("content/_posts/a/b.md", "precious")
    site.run("new", "-p", "a/b", "-r", "Again")
    assert "Again" in (site.root / "content/_posts/a/b.md").read_text()
    assert (site.root / "content/_posts/a/b.md~").read_text() == "precious"
    site.run("new", "-p", "../../x", "Out", status=1)
    site.run("new", status=2)


def test_publish_moves_a_draft_with_its_folder_and_keeps_its_text(site):
    site.write(
        "content/_drafts/foobar.md", "---\r\ntitle: A  # note\r\ndraft: true\r\n---\r\n![x](x.svg)\r\n"
    )
    site.write("content/_drafts/foobar/x.svg", "<svg/>")
    assert "Did you mean `foobar`?" in site.run("publish", "foo", status=1)
    assert site.run("publish", "foobar").strip() == "content/_posts/foobar.md"
    text = (site.root / "content/_posts/foobar.md").read_bytes().decode()
    assert re.fullmatch(r"---\r\ntitle: A  # note\r\ndate: [\d :-]+\r\n---\r\n!\[x\]\(x.svg\)\r\n", text)

    site.post("foobar", folder="_drafts")
    assert "exists already" in site.run("publish", "foobar", status=1)
    site.post("marked", published="false")
    site.run("publish", "marked")
    cell = {"cell_type": "raw", "metadata": {}, "source": ["---\n", "title: Book\n", "---"]}
    site.write("content/_drafts/book/index.ipynb", json.dumps({"cells": [cell]}))
    assert site.run("publish", "book").strip() == "content/_posts/book/index.ipynb"
    site.build("--strict")
    assert {"foobar/x.svg", "marked/index.html", "book/index.html"} <= site.output().keys()
    assert sorted(line.split()[1] for line in site.run("list").splitlines()) == ["draft", *["published"] * 3]


def test_every_command_has_help_with_an_example(site):
    commands = re.findall(r"(?m)^  (\w+)  ", site.run("--help").partition("Commands:")[2])
    assert commands == ["init", "new", "publish", "build", "serve", "deploy", "check", "list", "clean"]
    for command in commands:
        assert f"mlblog {command}" in site.run(command, "--help").partition("Example")[2]
    site.run("biuld", status=2)
