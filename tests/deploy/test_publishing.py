"""What reaches the branch, and what happens to its history."""

import random
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urldefrag

import pytest
from harness import Site

from mlblog.config import load_config
from mlblog.deploy import files
from mlblog.site.routes import Made

PLOT = "```{python}\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);\n```"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>'


def published(remote, branch="gh-pages"):
    found = remote.files(branch)
    del found[".nojekyll"]
    return found


def built(site):
    return {path: data for path, data in site.output().items() if path != ".mlblog-files"}


def test_a_deploy_builds_and_publishes_to_gh_pages_of_origin(blog, remote):
    blog.build()
    blog.post("second")
    said = blog.run("deploy")
    assert "second/index.html" in published(remote)
    assert published(remote) == built(blog)
    assert said.endswith("The site's address: https://notes.test/\n")
    assert remote.git("log", "--format=%an <%ae> %s", "gh-pages").startswith(
        "mlblog <mlblog@localhost> Site updated: 20"
    )
    assert "Nothing has changed" in blog.run("d", "-g")
    assert len(remote.history()) == 1


def test_deploys_from_two_clones_make_one_line_of_commits(blog, remote, git, tmp_path):
    git(blog.root, "push", "origin", "main")
    other = Site(tmp_path / "other")
    shutil.rmtree(other.root)
    git(tmp_path, "clone", remote.path, other.root)
    tips = []
    for number, clone in enumerate((blog, other, blog)):
        clone.post("first", f"Edit {number}.")
        clone.run("deploy")
        tips.insert(0, remote.branches()["gh-pages"])
        assert published(remote) == built(clone)
    assert remote.history() == tips


def test_removed_pages_leave_the_branch_and_are_named(blog, remote):
    blog.write("content/thing", "a file")
    blog.run("deploy")
    (blog.root / "content/_posts/first.md").unlink()
    (blog.root / "content/thing").unlink()
    blog.write("content/thing/inside.txt", "now a folder")
    assert "\n  /first/\n" in blog.run("deploy")
    assert published(remote) == built(blog)


def test_the_remotes_cname_is_kept_and_a_conflict_is_reported(blog, remote):
    blog.run("deploy")
    remote.commit({"CNAME": "notes.example.org\n"})
    shutil.rmtree(blog.root / ".mlblog")
    blog.post("second")
    said = blog.run("deploy")
    assert "_config.yml:2: warning: CNAME has GitHub serve the site at https://notes.example.org/" in said

    blog.configure(url="https://notes.example.org")
    assert "warning" not in blog.run("deploy")
    blog.write("content/CNAME", "other.example.org")
    assert "the site's own CNAME says other.example.org" in blog.run("deploy")
    assert remote.files()["CNAME"] == b"notes.example.org\n"
    assert "second/index.html" in remote.files()


def test_a_push_during_the_build_is_built_upon(blog, remote):
    blog.run("deploy")
    rival = remote.commit({"CNAME": "notes.test"}, push=False)
    push = ["git", "-C", str(rival), "push", "--quiet", str(remote.path), "gh-pages"]
    blog.post("second", f"```{{python}}\nimport subprocess\nsubprocess.run({push}, check=True);\n```")
    assert "trying again" in blog.run("deploy")
    assert remote.git("log", "--format=%an", "gh-pages").split() == ["mlblog", "Author", "mlblog"]
    assert published(remote) == built(blog) | {"CNAME": b"notes.test"}


def test_a_failing_cell_changes_neither_the_output_nor_the_remote(blog, remote):
    blog.run("deploy")
    before = blog.output(), remote.branches()
    blog.post("second")
    blog.post("third", "```{python}\n1/0\n```")
    said = blog.run("deploy", status=1)
    assert "content/_posts/third.md:6" in said and "Deployed" not in said
    assert (blog.output(), remote.branches()) == before


def test_a_rejected_push_fails_with_the_servers_reason(blog, remote):
    remote.hook("pre-receive", "echo this branch is protected; exit 1")
    said = blog.run("deploy", status=1)
    assert "nothing was deployed to `gh-pages`" in said and "this branch is protected" in said
    assert "site's address" not in said and remote.branches() == {}


def test_nothing_private_or_foreign_is_deployed(blog, remote):
    blog.configure(render_drafts="true")
    secret = {"body": "zq7canary ![](results.png)\n\n" + PLOT, "tags": "zq7canary"}
    blog.post("zq7canary-later", date="2099-01-01", **secret)
    blog.post("zq7canary-draft", folder="_drafts", **secret)
    blog.write("content/_drafts/zq7canary-draft/results.png", "zq7canary")
    blog.write("content/.env", "zq7canary")
    blog.build("--future")
    assert "zq7canary-draft/results.png" in blog.output()
    blog.write("public/notes.txt", "zq7canary")
    blog.run("deploy")
    for path, data in remote.files().items():
        assert b"zq7canary" not in path.encode() + data and b"localhost" not in data, path
    assert "zq7canary" not in remote.git("log", "--raw", "gh-pages")
    assert ".mlblog-files" not in remote.files()


def test_a_dry_run_lists_the_changes_and_pushes_nothing(blog, remote):
    remote.commit({"index.html": "old", "old/index.html": "old"})
    before = remote.branches()
    lines = blog.run("deploy", "--dry-run").splitlines()
    assert {"  + first/index.html", "  ~ index.html", "  - old/index.html"} <= set(lines)
    assert any("would ask" in line for line in lines)
    assert remote.branches() == before


def test_the_authors_repository_is_untouched_and_their_settings_change_no_byte(blog, remote, git, tmp_path):
    awkward = ["crlf.txt", 'a "quoted\\ name.txt', "中文 名.txt", "-dash.txt", "tab\t.txt"]
    for name in awkward:
        blog.write(f"content/{name}", b"one\r\ntwo\n$Id$\0")
    blog.post("upper", tags="NLP")
    blog.post("lower", tags="nlp")
    git(blog.root, "add", "content/crlf.txt")
    (tmp_path / "ignore").write_text("*\n")
    (tmp_path / "attributes").write_text("* text eol=lf ident filter=spoil\n")
    (tmp_path / "hooks").mkdir()
    for hook in ("pre-commit", "pre-push", "reference-transaction"):
        (tmp_path / "hooks" / hook).write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "hooks" / hook).chmod(0o755)
    for setting in (
        f"core.excludesFile {tmp_path}/ignore,core.attributesFile {tmp_path}/attributes,core.autocrlf true,"
        f"core.hooksPath {tmp_path}/hooks,filter.spoil.clean false,core.ignoreCase true,commit.gpgSign true,"
        "push.gpgSign true,safe.bareRepository explicit,user.name Ada,user.email ada@notes.test"
    ).split(","):
        git(blog.root, "config", "--global", *setting.split())
    own = blog.root / ".git"
    before = {file: file.read_bytes() for file in own.rglob("*") if file.is_file()}
    places = {"GIT_DIR": own, "GIT_INDEX_FILE": own / "index", "GIT_OBJECT_DIRECTORY": own / "objects"}
    more = {"GIT_WORK_TREE": blog.root, "GIT_NAMESPACE": "other", "GIT_DEFAULT_HASH": "sha256"}
    blog.run("deploy", env={name: str(value) for name, value in (places | more).items()})

    assert {file: file.read_bytes() for file in own.rglob("*") if file.is_file()} == before
    (tmp_path / "gitconfig").write_text("")
    deployed = published(remote)
    assert deployed == built(blog)
    assert {*awkward, "tags/NLP/index.html", "tags/nlp/index.html"} <= deployed.keys()
    assert remote.git("log", "--format=%cn %ce", "gh-pages") == "Ada ada@notes.test"


def test_both_spellings_keep_their_own_bytes_where_the_disk_holds_one(site):
    routes = {path: Made("the tag page", "", path.encode) for path in ("NLP/index.html", "nlp/index.html")}
    site.write("public/nlp/index.html", "whichever was written last")
    chosen = files.site_files(load_config(site.root).config, routes)
    assert {path: files.read(content) for path, content in chosen.items()} == {p: p.encode() for p in routes}


@pytest.mark.parametrize("damage", ["objects/**/*", "HEAD", "lock"])
def test_a_damaged_private_repository_is_replaced(blog, remote, damage):
    blog.run("deploy")
    (private,) = (blog.root / ".mlblog/deploy").iterdir()
    if damage == "lock":
        (private / "refs/heads/next.lock").touch()
    for file in filter(lambda file: file.is_file(), private.glob(damage)):
        file.chmod(0o644)
        file.write_bytes(b"damaged")
    blog.post("second")
    blog.run("deploy")
    assert len(remote.history()) == 2 and published(remote) == built(blog)


def test_export_copies_only_what_would_be_published(blog, tmp_path):
    blog.configure(render_drafts="true")
    blog.post("secret", folder="_drafts")
    blog.build()
    blog.write("public/foreign.txt", "mine")
    blog.run("deploy", "--export", tmp_path / "out")
    (blog.public / "foreign.txt").unlink()
    expected, blog.public = built(blog), tmp_path / "out"
    assert blog.output() == expected and "secret/index.html" not in expected
    assert "is not empty" in blog.run("deploy", "--export", tmp_path / "out", status=2)


def test_a_clone_of_the_branch_has_no_broken_link_under_its_sub_path(blog, remote, git, tmp_path, page):
    blog.configure(url="https://notes.test/lab", per_page=2)
    blog.write("content/img/roc.svg", PICTURE)
    blog.write("content/about/index.md", "---\ntitle: About\n---\n[Home](/)")
    blog.post("plot", f"## Loss\n\n$x^2$ ![](/img/roc.svg) <img src='/img/roc.svg'>\n\n{PLOT}", tags="NLP")
    blog.post("卷积", "[Plot](plot.md#Loss), [about](/about/)", tags="[nlp, C++]", categories="[a, b c]")
    blog.run("deploy")
    git(tmp_path, "clone", "--branch=gh-pages", remote.path, "served/lab")

    class Quiet(SimpleHTTPRequestHandler):
        def list_directory(self, path):
            self.send_error(404)

        def log_message(self, *arguments):
            pass

    faults, seen = [], set()
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    page.on("pageerror", lambda error: faults.append(error))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        queue = [f"{origin}/lab/", f"{origin}/lab/404.html"]
        while queue:
            url = urldefrag(queue.pop().replace("https://notes.test", origin)).url
            if url in seen or not url.startswith(origin):
                continue
            seen.add(url)
            if not url.endswith(("/", ".html")):
                faults += [] if page.request.get(url).ok else [url]
                continue
            page.goto(url)
            queue += page.eval_on_selector_all(
                "[href], [src]", "all => all.map(e => String(e.href ?? e.src))"
            )
        server.shutdown()
    assert faults == []
    reached = {unquote(url.removeprefix(f"{origin}/lab/")) for url in seen}
    assert {"plot/", "卷积/", "about/", "img/roc.svg", "page/2/", "atom.xml"} <= reached


def test_files_that_do_not_compress_arrive_whole(blog, remote):
    for seed in range(2):
        noise = random.Random(seed).randbytes(100_000)
        for name, data in {"a.bin": noise, "twin.bin": noise, "text.txt": b"%d " % seed * 50_000}.items():
            blog.write(f"content/{name}", data)
        blog.run("deploy")
        assert files.is_packed(blog.public / "a.bin") and not files.is_packed(blog.public / "text.txt")
        assert published(remote) == built(blog)
    remote.git("fsck", "--strict")
