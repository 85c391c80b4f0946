import pytest

CANARY = "zq7canary"
CELL = "```{python}\nopen('ran', 'w')\n```"


def assert_no_canary(site):
    for path, data in site.output().items():
        assert CANARY not in path
        assert CANARY.encode() not in data, path


@pytest.mark.parametrize("asset_folder", ["false", "true"])
def test_nothing_of_a_draft_or_future_post_is_published(site, asset_folder):
    site.configure(post_asset_folder=asset_folder)
    secret = {
        "body": f"{CANARY} ![]({CANARY}.svg)\n\n{CELL}",
        "tags": f"[{CANARY}, ml]",
        "categories": CANARY,
    }
    held = {
        "_posts/%s-1": {"date": "2099-01-01"},
        "_drafts/%s-2": {},
        "_posts/open/%s-3": {"draft": "yes", "date": None},
    }
    for place, keys in held.items():
        folder, _, name = (place % CANARY).partition("/")
        site.post(name, folder=folder, **secret, **keys)
        site.write(f"content/{folder}/{name}/{CANARY}.svg", "<svg/>")
    site.write(f"content/{CANARY}/index.md", "---\ndraft: true\n---\n")
    site.write(f"content/{CANARY}/beside.svg", "<svg/>")
    links = [f"{CANARY}-1.md", f"../_drafts/{CANARY}-2.md", f"/{CANARY}-1/", f"{CANARY}-1/{CANARY}.svg"]
    body = " ".join(f"[soon]({link})" for link in links) + f" {{% post_link {CANARY}-1 soon %}}"
    site.post("open", f'{body}\n\n<img src="{links[3]}">', tags="ml", image=links[3])

    said = site.build()
    assert_no_canary(site)
    assert not list(site.root.rglob("ran"))
    assert "open.md:7: warning" in said
    assert "soon soon soon soon soon" in site.read("open/")

    site.build("--drafts", "--future")
    assert f"{CANARY}-2/{CANARY}.svg" in site.output()
    site.build()
    assert_no_canary(site)


def test_dot_files_unlinked_data_and_links_out_of_the_site_stay_private(site):
    (site.root.parent / "outside.txt").write_text(CANARY)
    for path in (
        ".env",
        "content/.env",
        "content/_data/x.yml",
        "content/_posts/a/data.csv",
        "content/_drafts/d.txt",
    ):
        site.write(path, CANARY)
    site.write("content/_posts/a/linked.csv", "1,2")
    (site.root / "content/out.txt").symlink_to(site.root.parent / "outside.txt")
    (site.root / "content/_posts/a/out.txt").symlink_to(site.root.parent / "outside.txt")
    (site.root / "content/env.txt").symlink_to(site.root / ".env")
    (site.root / "content/drafts").symlink_to(site.root / "content/_drafts")
    (site.root / "content/loop").symlink_to(site.root / "content")
    targets = ["linked.csv", "out.txt", "/.env", "../../.env", "../../../../outside.txt", "../_drafts/d.txt"]
    site.post("a", " ".join(f"[x]({target})" for target in targets))
    assert "content/out.txt:1: warning: this link leads out" in site.build()
    assert_no_canary(site)
    assert site.read("a/linked.csv") == "1,2"


def test_hexos_future_true_is_obeyed_and_said(site):
    site.configure(future="true")
    site.post("later", date="2099-01-01")
    assert "Published early, because of `future: true` at _config.yml:5" in site.build()
    assert "not published" not in site.read("later/").lower()
