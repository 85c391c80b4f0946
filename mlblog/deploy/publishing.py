"""A deploy to git branches: look before the build, ask where needed, then commit on each tip."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from msgspec import Struct

from mlblog.deploy import files
from mlblog.deploy.branch import FILE_MODE, Branch, Entry, Tree
from mlblog.deploy.checkout import Checkout
from mlblog.deploy.domain import domain_warnings, refuse_placeholder
from mlblog.deploy.faults import refusal, shortened
from mlblog.deploy.git import GitError
from mlblog.deploy.ownership import MARKER, MARKER_PATH, source_files
from mlblog.deploy.targets import Target, read_targets, sources_refusal
from mlblog.errors import Problem, SiteError
from mlblog.model.config import Config

_MOST_PUSHES = 5
_CNAME = "CNAME"


class Dialogue(Protocol):
    def say(self, line: str) -> None: ...

    def warn(self, problem: Problem) -> None: ...

    def confirm(self, question: str) -> bool: ...


class _Changes(Struct, frozen=True):
    tree: Tree
    added: list[str]
    changed: list[str]
    removed: list[str]

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)

    def __str__(self) -> str:
        return f"{len(self.added):,} added, {len(self.changed):,} changed, {len(self.removed):,} removed"


class Deployment:
    def __init__(self, config: Config, dialogue: Dialogue) -> None:
        """Makes every refusal that needs no build."""
        self._config, self._dialogue = config, dialogue
        checkout = Checkout(config)
        targets, warnings = read_targets(config, checkout)
        refuse_placeholder(config, targets[0].named)
        for problem in warnings:
            dialogue.warn(problem)
        self._contents: dict[str, files.Content] = {}
        self._built: Tree = {}
        self._granted: set[Target] = set()
        self._branches = []
        for target in targets:
            with self._reporting(f"cannot read {target}", target):
                self._branches.append(Branch(config.directory, checkout, target))
                self._look(self._branches[-1])

    def rehearse(self, site: dict[str, files.Content]) -> None:
        self._take(site)
        for branch in self._branches:
            changes = self._changes(branch)
            self._dialogue.say(f"Would deploy to {branch.target}: {changes or 'nothing has changed'}.")
            for mark, paths in (("+", changes.added), ("~", changes.changed), ("-", changes.removed)):
                for path in paths:
                    self._dialogue.say(f"  {mark} {path}")
            if _is_foreign(branch):
                self._dialogue.say("mlblog did not create this branch, and would ask before taking it over.")
        self._dialogue.say("This was a dry run: nothing was pushed.")

    def publish(self, site: dict[str, files.Content]) -> None:
        self._take(site)
        for branch in self._branches:
            self._ask_to_take_over(branch)
        problems: list[Problem] = []
        for branch in self._branches:
            try:
                with self._reporting(f"nothing was deployed to {branch.target}", branch.target):
                    self._push(branch)
            except SiteError as error:
                branch.forget()
                problems += error.problems
        if problems:
            raise SiteError(*problems)
        self._dialogue.say(f"The site's address: {self._config.absolute(self._config.root)}")

    def _take(self, site: dict[str, files.Content]) -> None:
        self._contents = site | {MARKER_PATH: MARKER}
        self._built = {path: Entry(FILE_MODE, files.blob_id(file)) for path, file in self._contents.items()}
        own = files.read(site.get(_CNAME, b"")).decode(errors="replace")
        for branch in self._branches:
            for problem in domain_warnings(self._config, branch.target.named, branch.text(_CNAME), own):
                self._dialogue.warn(problem)

    def _look(self, branch: Branch) -> bool:
        has_moved = branch.look()
        content = self._config.directory / self._config.source_dir
        if has_moved and (signs := source_files(branch.tree, not _is_foreign(branch), content)):
            raise sources_refusal(self._config, branch.target, f"Among its files: {', '.join(signs[:3])}.")
        return has_moved

    def _changes(self, branch: Branch) -> _Changes:
        old = branch.tree
        new = self._built | ({_CNAME: old[_CNAME]} if _CNAME in old else {})
        changed = sorted(path for path in new.keys() & old if new[path] != old[path])
        return _Changes(new, sorted(new.keys() - old), changed, sorted(old.keys() - new))

    def _ask_to_take_over(self, branch: Branch) -> None:
        if not _is_foreign(branch) or branch.target in self._granted:
            return
        changes = self._changes(branch)
        self._dialogue.say(f"mlblog did not create {branch.target}. Deploying keeps its history: {changes}.")
        pages = self._pages(changes.removed)
        others = [path for path in changes.removed if not path.endswith(".html")]
        self._list("These pages would disappear:", pages)
        self._list("These other files would disappear:", shortened(others))
        if not self._dialogue.confirm("Take the branch over?"):
            fix = "Run `mlblog deploy --yes` to take it over, or name another `branch`."
            raise refusal(self._config, f"{branch.target} was left as it is", fix)
        self._granted.add(branch.target)

    def _push(self, branch: Branch) -> None:
        for tries_left in reversed(range(_MOST_PUSHES)):
            # The last look was before the build.
            if not self._changes(branch):
                self._look(branch)
            self._ask_to_take_over(branch)
            if not (changes := self._changes(branch)):
                self._dialogue.say(f"Nothing has changed: {branch.target} is up to date.")
                return
            try:
                branch.push(changes.tree, self._contents)
            except GitError:
                if not tries_left or not self._look(branch):
                    raise
                self._dialogue.say(f"Someone pushed to {branch.target} meanwhile; trying again on top.")
            else:
                self._report(branch, changes)
                return

    def _report(self, branch: Branch, changes: _Changes) -> None:
        self._dialogue.say(f"Deployed to {branch.target}: {changes}.")
        if branch.target not in self._granted:
            self._list("These pages are gone:", shortened(self._pages(changes.removed)))
        if not branch.tip and branch.target.named.host == "github.com":
            settings = f"https://github.com/{branch.target.named.name}/settings/pages"
            self._dialogue.say(f"The branch is new: check that it is the source at {settings}")

    def _pages(self, paths: list[str]) -> list[str]:
        return [
            self._config.root + path.removesuffix("index.html") for path in paths if path.endswith(".html")
        ]

    def _list(self, heading: str, lines: list[str]) -> None:
        if lines:
            self._dialogue.say("\n  ".join([heading, *lines]))

    @contextmanager
    def _reporting(self, message: str, target: Target) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            said = str(error).replace(target.address.secret, "***") if target.address.secret else str(error)
            fix = "Check the address, the connection, and that you may push there."
            raise refusal(self._config, message, fix, said) from None


def _is_foreign(branch: Branch) -> bool:
    return bool(branch.tip) and not branch.text(MARKER_PATH).startswith(MARKER.decode().partition(".")[0])
