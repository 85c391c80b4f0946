"""A remote branch, read and extended through a private bare repository under `.mlblog/`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mlblog.cache import cache_folder, digest, remove_from_cache
from mlblog.deploy import files
from mlblog.deploy.checkout import Checkout
from mlblog.deploy.git import Git, GitError, isolated_environment
from mlblog.deploy.targets import Target

FILE_MODE = "100644"

# Of the author's settings, only those that say how to reach a server count.
_CONNECTION_KEY = re.compile(r"(?:credential|http|ssh|protocol|safe)\.|core\.(?:sshcommand|askpass|gitproxy)")
_OWN_SETTINGS = (
    ("core.ignorecase", "false"),
    ("core.longpaths", "true"),
    ("gc.autodetach", "false"),
    ("gc.pruneexpire", "now"),
    ("gc.autopacklimit", "20"),
)
_AS_THEY_ARE = ("-c", "pack.compression=0", "-c", "fastimport.unpackLimit=0")
_LOGIN_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$MLBLOG_GIT_USER" "$MLBLOG_GIT_SECRET"; }; f'
_TIP, _NEXT = "refs/heads/tip", "refs/heads/next"


class GitFile(NamedTuple):
    mode: str
    id: str


Tree = dict[str, GitFile]


class Branch:
    """`tip` and `tree` are the remote's, as `refresh` last saw them; empty if there is no such branch."""

    def __init__(self, root: Path, checkout: Checkout, target: Target) -> None:
        self.target, self._checkout = target, checkout
        self._ref = f"refs/heads/{target.branch}"
        self._root, self._name = root, f"deploy/{digest(target.address.url, target.branch)[:12]}"
        self._folder = cache_folder(root) / self._name
        # Relative paths in the author's settings start at the top of their repository.
        self._git = Git(checkout.top, _environment(checkout, target) | {"GIT_DIR": str(self._folder)})
        self.tip = ""
        self.tree: Tree = {}
        if not self._is_intact():
            self.remove_copy()
            self._folder.mkdir(parents=True, exist_ok=True)
            self._git.run("init", "--quiet", "--bare", "--template=")

    def refresh(self) -> bool:
        """Catch up with the remote, and say whether the branch has moved."""
        listed = (line.split("\t") for line in self._git.run("ls-remote", "site", self._ref).splitlines())
        tip = next((line[0] for line in listed if line[-1] == self._ref), "")
        if tip == self.tip:
            return False
        if tip and tip != self._git.ask("rev-parse", "--verify", _TIP):
            self._git.run("fetch", "--quiet", "--depth=1", "--no-tags", "site", f"+{self._ref}:{_TIP}")
            tip = self._git.run("rev-parse", _TIP)
        self.tip, self.tree = tip, {}
        for line in self._git.run("ls-tree", "-r", "-z", tip).split("\0")[:-1] if tip else ():
            head, _, path = line.partition("\t")
            mode, _, name = head.split()
            self.tree[path] = GitFile(mode, name)
        return True

    def text(self, path: str) -> str:
        return self._git.ask("cat-file", "blob", self.tree[path].id) if path in self.tree else ""

    def push(self, tree: Tree, contents: dict[str, files.Content]) -> None:
        """Commit `tree` on the tip. The remote rejects it if the branch has moved."""
        known = {file.id for file in self.tree.values()}
        # Git's attempts to compress photos and videos would be most of a deploy's time.
        packed = {
            f.id: contents[p] for p, f in tree.items() if f.id not in known and files.is_packed(contents[p])
        }
        if packed:
            blobs = (part for content in packed.values() for part in (b"blob\n", *_data(files.read(content))))
            self._git.run(*_AS_THEY_ARE, "fast-import", "--quiet", "--depth=0", feed=blobs)
        commit = self._commit(tree, contents, known | packed.keys())
        self._git.run("fast-import", "--quiet", "--force", "--date-format=now", feed=commit)
        self._git.run("push", "--quiet", "site", f"{_NEXT}:{self._ref}")
        self._git.ask("update-ref", _TIP, _NEXT)
        self._git.ask("gc", "--auto", "--quiet")

    def remove_copy(self) -> None:
        """All that the private repository holds can be fetched again."""
        remove_from_cache(self._root, self._name)

    def _is_intact(self) -> bool:
        try:
            self._git.run("fsck", "--connectivity-only", "--no-dangling")
        except GitError:
            return False
        return not any(self._folder.rglob("*.lock"))

    def _commit(self, tree: Tree, contents: dict[str, files.Content], known: set[str]) -> Iterator[bytes]:
        """In the language of `git fast-import`, which no filter, attribute, ignore rule or hook can reach."""
        committer = f"{self._identity('name', 'mlblog')} <{self._identity('email', 'mlblog@localhost')}>"
        yield _encode(f"feature done\nreset {_NEXT}\ncommit {_NEXT}\ncommitter {committer} now\n")
        yield from _data(_encode(f"{self.target.message}\n"))
        yield _encode(f"from {self.tip}\ndeleteall\n" if self.tip else "")
        for path, file in tree.items():
            quoted = re.sub(r'["\\\x00-\x1f]', lambda character: f"\\{ord(character[0]):03o}", path)
            yield _encode(f'M {file.mode} {file.id if file.id in known else "inline"} "{quoted}"\n')
            if file.id not in known:
                yield from _data(files.read(contents[path]))
        yield b"done\n"

    def _identity(self, part: str, default: str) -> str:
        choices = (
            getattr(self.target, part),
            os.environ.get(f"GIT_COMMITTER_{part.upper()}"),
            os.environ.get(f"GIT_AUTHOR_{part.upper()}"),
            self._checkout.value(f"user.{part}"),
        )
        return re.sub(r"[<>\x00-\x1f]", "", next(filter(None, choices), "")).strip() or default


def _environment(checkout: Checkout, target: Target) -> dict[str, str]:
    address = target.address
    settings = [setting for setting in checkout.settings if _CONNECTION_KEY.match(setting[0])]
    settings += [*_OWN_SETTINGS, ("remote.site.url", address.url)]
    if not address.url.lower().startswith(("http://", "https://")):
        return isolated_environment(settings)
    server = "/".join(address.url.split("/")[:3])
    if not address.secret:
        return isolated_environment(
            settings + [(f"credential.{server}.username", address.user)] * bool(address.user)
        )
    # The author's helpers would store the token, and a login header would win over it.
    settings = [
        (key, value)
        for key, value in settings
        if not key.startswith("credential.") and not value.lower().startswith("authorization:")
    ]
    login = {"MLBLOG_GIT_USER": address.user or "x-access-token", "MLBLOG_GIT_SECRET": address.secret}
    return isolated_environment([*settings, (f"credential.{server}.helper", _LOGIN_HELPER)]) | login


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _data(data: bytes) -> tuple[bytes, ...]:
    return b"data %d\n" % len(data), data, b"\n"
