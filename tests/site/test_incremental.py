"""Any build equals a clean build, byte for byte."""

import random
import re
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


class Lab:
    """Posts with cells, and a model of what each uses, so that it knows which must run."""

    def __init__(self, site, rng):
        self.site, self.rng, self.env, self.count = site, rng, {}, 0
        self.uses = {name: set() for name in "abcd"}
        for name in SOURCES_OF_VALUES:
            self.change(name)
        self.write_post("a", {"data.txt", "SIZE"}, writes=True)
        self.write_post("b", {"score.txt", "helper.py"})
        self.write_post("c", {"by_c.bin", "runs"})
        self.write_post("d", {"DEPTH"})

    def write_post(self, name, uses, writes=False):
        self.count += 1
        self.uses[name] = uses
        code = f"import ctypes, glob, os\nseen = [{self.count}]\n"
        code += "".join(f"seen.append({USES[use]})\n" for use in sorted(uses))
        code += "print(seen, file=open('score.txt', 'w'), flush=True)\n" * writes
        self.site.post(name, f"Words.\n\n```{{python}}\n{code}seen\n```")

    def change(self, name):
        """Returns the posts that use it."""
        self.count += 1
        if name.isupper():
            self.env[name] = str(self.count)
        elif name == "runs":
            self.site.write(f"content/_posts/runs/{self.count}/metrics.json", "")
        else:
            self.site.write(f"content/_posts/{name}", f"K = {self.count}")
        return self.users_of(name)

    def users_of(self, name):
        users = {post for post, uses in self.uses.items() if name in uses}
        return users | self.users_of("score.txt") if "a" in users else users

    def edit_cell(self):
        name = self.rng.choice("abcd")
        choices = sorted(USES.keys() - {"score.txt"} if name == "a" else USES)
        self.write_post(name, set(self.rng.sample(choices, 3)), writes=name == "a")
        return {name} | (self.users_of("score.txt") if name == "a" else set())

    def edit_what_does_not_count(self):
        edit_prose(self.site, self.rng)
        self.change("OTHER"), self.change("pasted.png"), self.change("unused.py")
        data = self.site.root / "content/_posts/data.txt"
        data.write_bytes(data.read_bytes())
        return set()


USES = {
    "data.txt": "open('data.txt').read()",
    "by_c.bin": "os.read(ctypes.CDLL(None).open(b'by_' + b'c.bin', 0), 99)",
    "helper.py": "__import__('helper').K",
    "runs": "sorted(glob.glob('runs/*/metrics.json'))",
    "SIZE": "os.environ['SIZE']",
    "DEPTH": "os.getenv('DEPTH')",
    "score.txt": "open('score.txt').read()",
}
SOURCES_OF_VALUES = sorted(USES.keys() - {"score.txt"})


@pytest.mark.parametrize(("seed", "watch"), [(0, "system"), (1, "names")])
def test_random_edits_run_just_the_posts_that_they_touch(site, tmp_path, monkeypatch, seed, watch):
    monkeypatch.setenv("MLBLOG_WATCH", watch)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    rng = random.Random(seed)
    lab = Lab(site, rng)
    site.build(env=lab.env)
    edits = [*SOURCES_OF_VALUES, *[lab.edit_cell] * 3, lab.edit_what_does_not_count]
    for step, edit in enumerate(rng.sample(edits, len(edits))):
        due = lab.change(edit) if isinstance(edit, str) else edit()
        ran = re.findall(r"Running content/_posts/(\w)", site.build(env=lab.env))
        assert sorted(ran) == sorted(due), edit
        if step % 3 == 0:
            clean = Site(tmp_path / f"clean{step}")
            made = shutil.ignore_patterns("public", ".mlblog", "score.txt")
            shutil.copytree(site.root, clean.root, ignore=made, dirs_exist_ok=True)
            clean.build(env=lab.env)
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


COUNTING = """
import os
def setup(app):
    first = os.getpid()
    def count(context):
        if os.getpid() != first and DIES:
            os._exit(1)
        print("rendered", context.document.source)
    app.add_pass(count)
"""


@pytest.mark.parametrize("helper_dies", [False, True])
def test_what_forks_made_is_not_made_again_and_what_they_dropped_is(site, helper_dies):
    site.configure(extensions="[counting.py]")
    site.write("counting.py", f"DIES = {helper_dies}\n{COUNTING}")
    for number in range(250):
        site.post(f"p{number}", f"Text {number}")
    assert site.build().count("rendered") == 250
    assert all(f"Text {number}" in site.read(f"p{number}/") for number in range(250))
    assert "rendered" not in site.build()
