"""Real git throughout. Every remote is a folder of the test's own, or a server on loopback."""

import os
import subprocess
from tempfile import mkdtemp

import pytest


def run_git(folder, *arguments):
    identity = ["-c", "user.name=Author", "-c", "user.email=author@notes.test", "-c", "core.quotepath=false"]
    command = ["git", *identity, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.rstrip("\n")


class Remote:
    """A bare repository that refuses forced pushes."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--bare", "--initial-branch=main")
        self.git("config", "receive.denyNonFastForwards", "true")

    def git(self, *arguments):
        return run_git(self.path, *arguments)

    def branches(self):
        lines = self.git("for-each-ref", "--format=%(refname:short) %(objectname)").splitlines()
        return dict(map(str.split, lines))

    def history(self, branch="gh-pages"):
        return self.git("log", "--format=%H", branch).split()

    def files(self, branch="gh-pages"):
        names = self.git("ls-tree", "-r", "-z", "--name-only", branch).split("\0")[:-1]
        show = ["git", "cat-file", "blob"]
        return {name: subprocess.check_output([*show, f"{branch}:{name}"], cwd=self.path) for name in names}

    def commit(self, files, branch="gh-pages", push=True):
        """Someone else's commit on the branch. Returns their clone."""
        clone = self.path.parent / mkdtemp(dir=self.path.parent)
        run_git(clone, "init", f"--initial-branch={branch}")
        if branch in self.branches():
            run_git(clone, "pull", self.path, branch)
        for path, text in files.items():
            (clone / path).parent.mkdir(parents=True, exist_ok=True)
            (clone / path).write_text(text, "utf-8")
        run_git(clone, "add", "--all")
        run_git(clone, "commit", "--message=Elsewhere")
        if push:
            run_git(clone, "push", self.path, branch)
        return clone

    def hook(self, name, script):
        (self.path / "hooks").mkdir(exist_ok=True)
        (self.path / "hooks" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.path / "hooks" / name).chmod(0o755)


@pytest.fixture(autouse=True)
def git_settings(tmp_path, monkeypatch):
    """The author's global settings: at first, none and no identity. Git can reach only local folders."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    file = tmp_path / "gitconfig"
    file.touch()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(file))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    return file


@pytest.fixture
def git():
    return run_git


@pytest.fixture
def new_remote(tmp_path):
    return lambda name: Remote(tmp_path / f"{name}.git")


@pytest.fixture
def remote(new_remote):
    return new_remote("blog")


@pytest.fixture
def blog(site, remote):
    """A site of one post, committed on `main`, with `remote` as its origin."""
    site.post("first")
    site.write(".gitignore", "/public/\n")
    run_git(site.root, "init", "--initial-branch=main")
    run_git(site.root, "remote", "add", "origin", remote.path)
    run_git(site.root, "add", "--all")
    run_git(site.root, "commit", "--message=Start")
    return site
