"""Other people's sites, read from their checkouts: posts for a Notes blog, and whole Quarto sites."""

import itertools
import re
import shutil
import sys
from datetime import datetime, timedelta
from functools import partial

import yaml
from blogs import Post, write
from builds import remove
from measure import Case, in_turns, report_progress, require

_FRONT_MATTER = re.compile(r"\A\s*(?:---+\n)?(.*?)\n---+ *\n", re.S)
_CODE_BLOCK = re.compile(r"\{% *(end)?codeblock\b(?:[^%]*?lang:(\w+))?.*?%\}")
_CHART = re.compile(r"\{% *echarts.*?endecharts *%\}", re.S)
_TAG = re.compile(r"\{%.*?%\}")
_REMOTE_BIBLIOGRAPHY = re.compile(rb'(?m)^bibliography: *"?https?:.*\n')
_LOCAL_ADDRESS = re.compile(r"""(\]\(|\b(?:src|href)=["'])(?![a-z]+:|#|//)/?(?=[\w./%\\-]+[ )"'#])""")


def notes(folder, count):
    """The posts of the Hexo blogs in a folder, each blog's spread evenly. Too few are used again, renamed."""
    blogs = [sorted(posts.rglob("*.md")) for posts in sorted(folder.glob("*/source/_posts"))]
    files = [
        file for _, file in sorted((n / len(blog), file) for blog in blogs for n, file in enumerate(blog))
    ]
    if not files:
        sys.exit(f"{folder} holds no checkout of a Hexo blog.")
    posts = [_post(number, file) for number, file in zip(range(count), itertools.cycle(files))]
    megabytes = sum(len(post.body.encode()) for post in posts) / 1e6
    print(f"Real notes: {count:,} posts of {megabytes:.1f} MB in all from {len(blogs)} blogs, ", end="")
    print(f"of which {max(count - len(files), 0)} are repeats under other names.")
    return posts


def _post(number, file):
    text = file.read_text("utf-8-sig")
    match = _FRONT_MATTER.match(text)
    head = yaml.load(match[1].replace("\t", " "), yaml.BaseLoader) if match else {}
    title = next(iter(_names(head.get("title"))), "Untitled")
    return Post(
        f"note-{number}",
        f"{title} {number}",
        datetime(2015, 1, 1, 9) + timedelta(hours=7 * number),
        _names(head.get("tags")),
        next(iter(_names(head.get("categories"))), "notes"),
        f"{_portable(text[match.end() :] if match else text)}\n\nEnd{number}\n",
    )


def _names(value):
    """In letters and digits, which each generator's front matter and URLs can hold."""
    if isinstance(value, list):
        return list(dict.fromkeys(name for each in value for name in _names(each)))
    name = re.sub(r"[\W_]+", " ", str(value or "")).strip().lower()
    return [name] if name else []


def _portable(body):
    """Without Hexo's tags, which only two generators read, and with the files that it links to elsewhere."""
    body = _CODE_BLOCK.sub(lambda tag: f"\n```{tag[2] or ''}\n", body)
    body = _TAG.sub("", _CHART.sub("", body))
    body = re.sub(r"\{(?=[{#%])", "{ ", body)
    body = body.replace("](https:)", "](missing.png)")  # Hexo stops at an image's address that has no host
    return _LOCAL_ADDRESS.sub(r"\1https://files.test/", body)


def time_quarto_site(site, scratch, commands, repeats):
    """Cold builds from stored results, by generator. mlblog must write every page that Quarto does."""
    config = yaml.safe_load((site / "_quarto.yml").read_text("utf-8-sig"))
    output = config["project"].get("output-dir", "_site")
    for hook in ("pre-render", "post-render"):  # mlblog runs none, so they must not add to Quarto's time
        config["project"].pop(hook, None)
    cases = {}
    for name, arguments in [("quarto", ["render"]), ("mlblog", ["build", "--no-execute"])]:
        if name not in commands:
            continue
        root = shutil.copytree(site, scratch / f"{site.name}-{name}", ignore=shutil.ignore_patterns(".git"))
        write(root / "_quarto.yml", yaml.safe_dump(config, sort_keys=False))
        for post in root.rglob("*.qmd"):  # Quarto would wait for the network
            post.write_bytes(_REMOTE_BIBLIOGRAPHY.sub(b"", post.read_bytes()))
        clean = partial(remove, root, [output, ".quarto", ".mlblog"])
        cases[name] = Case([*commands[name], *arguments], root, clean, weighs=name == "mlblog")
    report_progress(f"{site.name}: cold")
    results, pages = in_turns(cases, repeats), {}
    for name, case in cases.items():
        folder = case.folder / output
        pages[name] = {
            file.relative_to(folder): file.read_text("utf-8", "replace") for file in folder.rglob("*.html")
        }
    for path, page in pages.get("quarto", {}).items():
        if 'id="quarto-document-content"' in page:
            require(path in pages["mlblog"], f"mlblog did not write {path}")
            plots = len(re.findall(r'<img src="[^"]*/figure-html/', page)) * ("quarto-listing" not in page)
            require(pages["mlblog"][path].count("<img") >= plots, f"{path} has fewer than {plots} plots")
    return results
