"""Whatever is typed, reading gives a value or a message with a line, and what we write reads back."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from harness import Site
from hypothesis import given
from hypothesis import strategies as st

from mlblog.cache import Store
from mlblog.config import load_config
from mlblog.errors import SiteError
from mlblog.sources import front_matter
from mlblog.sources.dates import read_date
from mlblog.sources.source import SourceReader, read_document
from mlblog.sources.tree import scan
from mlblog.yamlmend import quote

KEYS = """title date updated tags categories draft permalink execute sticky image author math marked layout
lang url root timezone per_page feed menu accent tag_map index_generator skip_render new_post_name
source_dir"""
SCRAPS = [
    *"[]{}:,#&*!|>'\"-?%@`\t \n\\/",
    "\n  ",
    "\n- ",
    "a",
    "中",
    "2020-03-04",
    "1e999",
    "true",
    "..",
    ":id",
]
scraps = st.lists(st.sampled_from([*SCRAPS, "timeout: ", "macros: ", "path: "]), max_size=8).map("".join)
heads = st.lists(st.builds("{}: {}\n".format, st.sampled_from(KEYS.split()), scraps), max_size=3).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | scraps,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "title"]), inner),
    max_leaves=4,
)
bundles = st.dictionaries(
    st.sampled_from(
        ["text/plain", "text/html", "image/png", "image/svg+xml", "application/vnd.plotly.v1+json"]
    ),
    json_values,
)
outputs = st.fixed_dictionaries(
    {"output_type": st.sampled_from(["stream", "error", "display_data"])},
    optional={"text": scraps, "data": bundles, "metadata": bundles},
)
cells = st.fixed_dictionaries(
    {
        "cell_type": st.sampled_from(["code", "markdown", "raw"]),
        "source": scraps | heads.map("---\n{}---".format),
    },
    optional={"outputs": st.lists(outputs, max_size=2), "attachments": st.dictionaries(scraps, bundles)},
)


@pytest.fixture(scope="module")
def blog(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("blog"))


def read_only_post(blog, name, text):
    blog.configure()
    file = blog.write(f"content/_posts/{name}", text)
    config, store = load_config(blog.root).config, Store(blog.root)
    try:
        (candidate,) = scan(config).candidates
        sources, faults = SourceReader(config, store, "", datetime(2020, 1, 1, tzinfo=UTC)).read([candidate])
        if faults:
            raise SiteError(*faults[candidate.path])
        source = sources[candidate.path]
        assert read_document(source, config).origins
        assert ".." not in source.post.path.split("/")
    except SiteError as error:
        assert all(
            problem.path.endswith(name) and problem.line >= 1 and problem.fix for problem in error.problems
        )
    finally:
        file.unlink()
        store.close()


@given(heads)
def test_any_front_matter(blog, head):
    read_only_post(blog, "2020-01-02-a.md", f"---\n{head}---\nBody")


@given(st.lists(cells, max_size=3), json_values)
def test_any_notebook(blog, some_cells, title):
    read_only_post(
        blog, "2020-01-02-a.ipynb", json.dumps({"cells": some_cells, "metadata": {"title": title}})
    )


@given(heads)
def test_any_config(blog, text):
    blog.write("_config.yml", text)
    with suppress(SiteError):
        config = load_config(blog.root).config
        assert config.url_for("a b/").endswith("/a%20b/")
        assert scan(config).candidates == ()


@given(st.text())
def test_any_title_reads_back(title):
    text = f"---\ntitle: {quote(title)}\n---\n"
    assert front_matter.read_fields(front_matter.split(text, "a.md"), "a.md").text("title") == title


@given(
    st.datetimes(datetime(1000, 1, 1), datetime(9998, 1, 1)).map(lambda time: time.replace(microsecond=0)),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%Y/%m/%d %I:%M:%S %p", "%Y年%m月%d日 %H:%M:%S", "%d %B %Y %X"]),
)
def test_any_date_reads_back(time, spelling):
    date = read_date(time.strftime(spelling))
    assert (date.time, date.is_rolled_over) == (time, False)


@given(
    st.lists(st.sampled_from([*"0129-/:.+ TZ年", "2020", "99", "Mar", "PM", "UTC"]), max_size=14).map("".join)
)
def test_any_text_is_a_date_or_none(text):
    date = read_date(text)
    assert date is None or date.time.replace(tzinfo=date.time.tzinfo or UTC).timestamp()
