"""A cold build and a build after a prose edit, each checked for the work that it should have done."""

import re
import shutil
import uuid

from blogs import CELL_FENCE
from measure import Case, require

_FENCE = re.compile(r"(?ms)^```(\S*)[^\n]*\n(.*?)^```")
_COLOURED = ("python", "java", "javascript", "js", "csharp", "cpp", "c")
_KEYWORD = re.compile(r"(?m)^\s*(def|for|if|return|while) ")


def build_cases(generator, command, root, posts):
    """The cold build, and the one after an edit."""
    command = [*command, *generator.arguments]
    edited, words = posts[len(posts) // 2], []

    def edit():
        words.append(uuid.uuid4().hex)
        append(root / generator.source.format(edited.slug), f"\nOne more thought, {words[-1]}.\n")

    def verify_all():
        for post in posts:
            _check_page(generator, root, post)

    def verify_edit():
        require(words[-1] in _check_page(generator, root, edited), f"{generator.name} left out the edit")

    def clean():
        remove(root, ["public", *generator.generated])

    cold = Case(command, root, clean, verify_all, weighs=generator.is_weighed)
    return cold, Case(command, root, edit, verify_edit)


def _check_page(generator, root, post):
    file = root / "public" / generator.page.format(slug=post.slug, date=post.date)
    require(file.is_file(), f"{generator.name} did not write {file}")
    page = file.read_text("utf-8")
    listings = sum(
        name in _COLOURED and bool(_KEYWORD.search(code)) for name, code in _FENCE.findall(post.body)
    )
    if last_word := re.search(r"End\d+$", post.body):  # a real post, in which a dollar may be anything
        require(last_word[0] in page, f"{file} lacks the end of its post")
        listings = min(listings, 1)
        formulas = min(_FENCE.sub("", post.body).count("\n$$") // 2, 1)
    else:
        formulas = (post.body.count("$") - post.body.count("$$")) // 2
    for marker, least in [
        (generator.keyword, listings),
        (generator.formula, formulas),
        (generator.figure, post.body.count(CELL_FENCE) and post.body.count("plt.show()")),
    ]:
        require(not marker or page.count(marker) >= least, f"{file} has fewer than {least} of {marker}")
    return page


def append(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as stream:
        stream.write(text)


def remove(root, names):
    for path in (root / name for name in names):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
