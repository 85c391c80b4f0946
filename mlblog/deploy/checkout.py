"""What deploying needs to know of the author's git setup and repository. It is only ever read."""

import re
import shutil
from pathlib import Path

from mlblog.deploy.address import Address, read_address
from mlblog.deploy.faults import refusal
from mlblog.deploy.git import OLDEST_GIT, Git, GitError, author_environment
from mlblog.model.config import Config


class Checkout:
    def __init__(self, config: Config) -> None:
        git = Git(config.directory, author_environment())
        version = re.findall(r"\d+", git.ask("version")) if shutil.which("git") else []
        if tuple(map(int, version[:2])) < OLDEST_GIT:
            raise refusal(config, "deploying needs git {}.{} or newer".format(*OLDEST_GIT), "Install it.")
        try:
            entries = [entry.partition("\n") for entry in git.run("config", "--list", "-z").split("\0")[:-1]]
        except GitError as error:
            raise refusal(config, "git cannot read its configuration", "Repair it.", str(error)) from None
        self.settings = [(key, value if has_value else "true") for key, has_value, value in entries]
        top = git.ask("rev-parse", "--show-toplevel")
        self.is_repository = bool(top)
        self.top = Path(top or config.directory).resolve()
        self.branch = git.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
        self.git = Git(self.top, author_environment())

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.settings if name == key]

    def value(self, key: str) -> str:
        return "".join(self.values(key)[-1:])

    def push_urls(self, remote: str) -> list[tuple[str, Address]]:
        """Each of a remote's addresses as typed, and where a push to it goes."""
        if explicit := self.values(f"remote.{remote}.pushurl"):
            return [(url, self.resolve(url, ("insteadof",))) for url in explicit]
        return [(url, self.resolve(url)) for url in self.values(f"remote.{remote}.url")]

    def resolve(self, typed: str, rules: tuple[str, ...] = ("pushinsteadof", "insteadof")) -> Address:
        """Git's `insteadOf`, applied here because a rule may put a token into the address."""
        for rule in rules:
            prefixes = {
                prefix: key.removeprefix("url.").removesuffix(f".{rule}")
                for key, prefix in reversed(self.settings)
                if key.startswith("url.") and key.endswith(f".{rule}")
            }
            for url in (typed, read_address(typed).url):
                if matching := [prefix for prefix in prefixes if url.startswith(prefix)]:
                    longest = max(matching, key=len)
                    return read_address(prefixes[longest] + url.removeprefix(longest))
        return read_address(typed)

    def is_working_branch(self, address: Address, branch: str) -> bool:
        """Whether this is where the branch that the author has checked out is, or would be, pushed."""
        upstream = self.value(f"branch.{self.branch}.merge").removeprefix("refs/heads/")
        if branch != (upstream or self.branch):
            return False
        tracked = re.escape(self.value(f"branch.{self.branch}.remote")) if upstream else ".+"
        urls = [url for key, url in self.settings if re.fullmatch(rf"remote\.{tracked}\.(push)?url", key)]
        return address.identity(self.top) in {self.resolve(url).identity(self.top) for url in urls}

    def is_own_repository(self, address: Address) -> bool:
        return self.is_repository and address.identity(self.top) == str(self.top)
