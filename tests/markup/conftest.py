import pytest
from harness import REPOSITORY

from mlblog.markup import render
from mlblog.model.article import Target
from mlblog.model.document import Document, Origin, Style


class SmallSite:
    """A site under /lab/ whose images are 200 by 100, and where anything named `secret` is a draft."""

    def link(self, written):
        if "secret" in written:
            return Target("", is_withheld=True)
        url = "/lab" + (written if written.startswith("/") else f"/post/{written}").replace(" ", "%20")
        return Target(url, width=200, height=100) if written.endswith(".png") else Target(url)

    def post(self, name):
        known = {
            "svm": Target("/lab/svm/", "SVM <1>"),
            "secret": Target("", "Secret title", is_withheld=True),
        }
        return known.get(name)

    def absolute(self, url):
        return f"https://notes.test{url}"

    def code_file(self, path):
        return ("one\ntwo\nthree\n", f"/lab/code/{path}") if path == "a.txt" else None

    def tag_template(self, name):
        file = REPOSITORY / f"theme/tags/{name}.html"
        return (file.read_text("utf-8"), f"theme/tags/{name}.html") if file.exists() else None

    def string(self, key):
        return key.capitalize()


@pytest.fixture(scope="session")
def document():
    def make(text, **fields):
        fields.setdefault("style", Style(external_links_in_new_tab=False))
        return Document(
            "p.md", text, (Origin(1, "p.md", 1),), url="/lab/post/", files_url="/lab/post/", **fields
        )

    return make


@pytest.fixture(scope="session")
def rendered(document):
    return lambda text, results=(), **fields: render(document(text, **fields), results, SmallSite())
