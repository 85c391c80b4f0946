"""Any build equals a clean build, byte for byte."""

import random
import shutil

import pytest
from harness import Site
from PIL import Image

NAMES = ["a", "b", "c", "d", "中"]
BLOCKS = [
    *(f"[link]({name}.md) {{% post_link {name} %}}" for name in NAMES),
    "![picture](picture.png)",
    "<!-- more -->",
    "## Heading",
    "$x^2$",
    r"$\aleph \oint$",
    "{% mine %}",
    "{{< include _part.md >}}",
    "```{python}\nprint(open('data.txt').read())\n```",
]


def write_post(site, rng):
    body = "\n\n".join([*rng.sample(BLOCKS, 4), f"Words {rng.randrange(10)}."])
    keys = {"title": f"T{rng.randrange(3)}", "date": f"202{rng.randrange(5)}-01-02"}
    keys |= {"tags": rng.choice(["ml", "ML", "[ml, C++]", "C"]), "draft": rng.random() < 0.2}
    site.post(rng.choice(NAMES), body, **keys)


def edit_prose(site, rng):
    for file in some_post(site, rng):
        file.write_text(file.read_text("utf-8").replace("Words", "Words, more"), "utf-8")


def rename(site, rng):
    for file in some_post(site, rng):
        file.replace(file.with_stem(rng.choice(NAMES)))


def delete(site, rng):
    for file in some_post(site, rng):
        file.unlink()


def change_files(site, rng):
    site.write("content/_posts/data.txt", str(rng.randrange(10)))
    site.write("content/_posts/_part.md", f"Part {rng.randrange(10)}")
    site.write("content/static.txt", str(rng.randrange(10)))
    Image.new("RGB", (rng.randrange(1, 9), 1)).save(site.root / "content/_posts/picture.png")


def change_theme(site, rng):
    site.write("theme/tags/mine.html", f"Mine {rng.randrange(10)}")
    site.write("theme/i18n/en.yml", f"code: Code {rng.randrange(10)}")
    site.write("theme/404.html", "{% for post in site.posts %}{{ post.article.text }}{% endfor %}")


def change_config(site, rng):
    url = rng.choice(["https://notes.test", "https://notes.test/lab", "https://other.test"])
    site.configure(url=url, per_page=rng.randrange(3), permalink=rng.choice([":title/", ":year/:title.html"]))


def damage_output(site, rng):
    for file in rng.sample(sorted(site.public.rglob("*.html")), 2):
        file.unlink() if rng.random() < 0.5 else file.write_bytes(b"x" * file.stat().st_size)


def some_post(site, rng):
    files = sorted(file for file in (site.root / "content/_posts").glob("*.md") if file.stem in NAMES)
    return rng.sample(files, min(len(files), 1))


EDITS = [write_post, edit_prose, rename, delete, change_files, change_theme, change_config, damage_output]


@pytest.mark.parametrize("seed", range(2))
def test_random_edits(site, tmp_path, seed):
    rng, now = random.Random(seed), "2030-01-01"
    for edit in (change_files, *[write_post] * 6):
        edit(site, rng)
    site.build()
    for step, edit in enumerate(rng.sample([*EDITS, write_post, None], 10)):
        if edit:
            edit(site, rng)
        else:
            now = "2022-06-01"
        site.build("--now", now)
        clean = Site(tmp_path / f"clean{step}")
        shutil.copytree(
            site.root, clean.root, ignore=shutil.ignore_patterns("public", ".mlblog"), dirs_exist_ok=True
        )
        clean.build("--now", now)
        assert site.output() == clean.output(), edit


def test_a_large_blog_built_in_parallel_rewrites_only_what_an_edit_touches(site):
    for number in range(120):
        site.post(f"p{number}", f"Opening.\n\n<!-- more -->\n\nText {number} $x$", tags=f"t{number % 7}")
    site.build()
    assert "0 files written" in site.build()
    site.post("p99", "Opening.\n\n<!-- more -->\n\nEdited $x$", tags="t1")
    assert "2 files written" in site.build()  # its page and its part of the search index
    edited = site.output()
    site.run("clean")
    assert not site.public.exists()
    site.build()
    assert site.output() == edited
