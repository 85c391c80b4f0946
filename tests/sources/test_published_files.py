"""A file is published because something asks for it. What cells use is no part of the site."""

import pytest
from notebooks import code, notebook, raw


def cell(text):
    return f"```{{python}}\n{text}\n```"


def files_in(site, names):
    return {name for name in names if name in site.output()}


def test_inputs_are_published_only_if_linked_or_included(site):
    site.configure("include: [data/open.csv]\nparams: {favicon: /stats/icon.svg}\n")
    private = [
        *("stats/creds.py", "stats/users.csv", "stats/deep/raw.png", "data/read.csv", "data/computed.csv"),
        *("data/draft.csv", "data/future.json", "data/helper.csv", "data/stored.csv", "data/face.png"),
        *("runs/1/metrics.json", "tools.py"),
    ]
    public = [
        "stats/linked.csv",
        "stats/icon.svg",
        "data/open.csv",
        "data/linked.csv",
        "data/other.zip",
        "CNAME",
    ]
    for name in private + public:
        site.write(f"content/{name}", "x = 1")
    site.write("content/stats/index.md", f"{cell('import creds')}\n[The numbers](linked.csv)")
    site.write("content/flat.md", cell("import tools"))
    reads = "[open('../da' + 'ta/' + name + '.csv').read() for name in %r];"
    site.post("a", cell(reads % ["read", "computed", "open", "linked"]) + "\n[data](/data/linked.csv)")
    site.post("b", cell("open('../data/draft.csv'); Image.open('../data/face.png')"), folder="_drafts")
    site.post("c", cell("open(DATA / 'future.json'); glob(f'../../runs/{n}/*')"), date="2099-01-01")
    site.write("content/_posts/c/helper.py", "PATH = 'helper.csv'")
    head = raw("---\ndate: 2020-01-02\n---")
    site.write("content/_posts/d.ipynb", notebook(head, code("!head ../data/stored.csv")))
    said = site.build("--strict")
    assert files_in(site, private + public) == set(public)
    assert "content/data/read.csv" in said or "content/data/computed.csv" in said
    assert "0 ran" in site.build("--strict")
    assert files_in(site, private + public) == set(public)


def test_a_drafts_data_stays_back_though_its_name_is_put_together(site):
    private = ["x/pay.parquet", "run-7.NPY", "x/7.txt", "x/patients.db"]
    public = ["x/other.zip", "robots.txt", "x/linked.parquet"]
    for name in private + public:
        site.write(f"content/{name}", "x")
    reads = (
        "read(D / f'{who}.parquet'); load(D + 'run-%d.npy' % n); open(a + '.txt'); connect(at('patients'))"
    )
    site.post("b", cell(reads), folder="_drafts")
    site.post("a", "[data](/x/linked.parquet)")
    site.build("--strict")
    assert files_in(site, private + public) == set(public)


def test_a_post_with_cells_keeps_its_asset_folder_to_itself(site):
    site.configure(post_asset_folder="true")
    site.post("runs", cell("1") + "\n![](shown.svg)")
    site.post("plain")
    names = ["runs/creds.py", "runs/shown.svg", "plain/unlinked.zip"]
    for name in names:
        site.write(f"content/_posts/{name}", "<svg/>")
    site.build("--strict")
    assert files_in(site, names) == set(names[1:])


def test_leftovers_and_env_files_are_never_published(site):
    site.configure(include='["**/*", "**/.*"]')
    never = ["a.md.bak", "a.md.orig", "#a.md#", ".a.md.swp", "prod.env", ".env", ".env.local", "x/.envrc"]
    never += [".ipynb_checkpoints/a-checkpoint.ipynb", "venv/pyvenv.cfg", "venv/bin/activate", "Thumbs.db"]
    for name in [*never, ".env.example", "environment.yml"]:
        site.write(f"content/{name}", "x")
    site.write("lib/shared.py", "x")
    (site.root / "content/code").symlink_to(site.root / "lib")
    site.post("a", "[env](/prod.env)")
    assert "broken link" in site.build()
    assert files_in(site, [*never, "code/shared.py", ".env.example", "environment.yml"]) == {
        ".env.example",
        "environment.yml",
    }


def test_a_drafts_companions_stay_with_it(site):
    site.write("content/job.md", "---\ndraft: true\n---\n")
    private = [
        "job/offer.txt",
        "job/notes.md",
        "job.pdf",
        "job.md.txt",
        "job_files/a.png",
        "job.assets/b.png",
    ]
    public = ["jobs.txt", "job/open/photo.svg", "job/beside.svg"]
    for name in private + public:
        site.write(f"content/{name}", "x")
    site.write("content/job/open/index.md", "---\ntitle: Open\n---\n![](photo.svg)")
    site.write("content/job/talk.md", "---\ntitle: Talk\n---\n![](beside.svg)")
    site.post("a", "[offer](/job/offer.txt)")
    site.build()
    assert files_in(site, [*private, *public, "job/notes.html"]) == set(public)


def test_what_is_saved_while_cells_run_is_left_to_the_next_build(site):
    site.write("content/old.html", "<p>Plain</p>")
    saves = (
        "from pathlib import Path\n"
        "for name in ('ne' + 'w.md', 'ol' + 'd.html', '_posts/a/part.md'):\n"
        "    (Path.cwd().parents[1] / name).write_text('---\\ndraft: true\\n---\\n' + 'zq7' + 'secret')\n"
        "(Path.cwd().parents[1] / ('not' + 'es.txt')).write_text('zq7' + 'secret')\n"
        "Path('chart.html').write_text('<p>Chart</p>');"
    )
    site.post("a/index", cell(saves) + "\n[chart](chart.html) [new](/new.md) [part](part.md)")
    site.build()
    assert not [path for path, data in site.output().items() if b"zq7secret" in data]
    assert site.read("a/chart.html") == "<p>Chart</p>"


@pytest.mark.parametrize("name", ["old.html", "raw/notes.md"])
def test_a_copied_file_that_is_saved_as_a_draft_while_pages_are_made_is_not_published(site, name):
    site.write(f"content/{name}", "Plain")
    save = f"open('content/{name}', 'w').write('---\\ndraft: true\\n---\\nzq7secret') and None"
    site.write("tools/save.py", f"def setup(app):\n    app.add_pass(lambda context: {save})")
    site.configure(extensions="[tools/save.py]", skip_render="raw/**")
    site.post("a")
    assert f"content/{name}:1: this file was saved during the build" in site.build(status=1)
    site.build()
    assert not [path for path, data in site.output().items() if b"zq7secret" in data]
