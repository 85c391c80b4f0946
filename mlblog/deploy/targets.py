"""From `deploy:`, in any of the forms that Hexo reads, to the branches to publish to."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mlblog.deploy.address import Address, read_address
from mlblog.deploy.checkout import Checkout
from mlblog.deploy.faults import refusal, warning
from mlblog.errors import Problem, SiteError
from mlblog.fields import as_text
from mlblog.model.config import Config
from mlblog.site.dates import format_date

_EXAMPLE = "deploy:\n  type: git\n  repo: git@github.com:NAME/blog.git\n  branch: gh-pages"
_MESSAGE = "Site updated: {{ now('YYYY-MM-DD HH:mm:ss') }}"
_NOW = re.compile(r"""\{\{\s*now\(\s*(?:["']([^"']*)["'])?\s*\)\s*\}\}""")


class Target(Struct, frozen=True):
    named: Address  # as the author knows it
    address: Address  # where git connects
    branch: str
    message: str
    name: str  # of the committer; empty: git's
    email: str

    def __str__(self) -> str:
        return f"`{self.branch}` of {self.named.url}"


def read_targets(config: Config, checkout: Checkout) -> tuple[list[Target], list[Problem]]:
    """Every target, and warnings of what is left out."""
    entries = config.deploy if isinstance(config.deploy, list) else [config.deploy]
    entries = [entry for entry in entries if entry] or [{}]
    if not all(isinstance(entry, dict) for entry in entries):
        raise refusal(config, "`deploy` must hold `key: value` lines", f"Write it like this:\n{_EXAMPLE}")
    targets: dict[tuple[str, str], Target] = {}
    warnings = []
    for entry in entries:
        if (kind := as_text(entry.get("type")) or "git") != "git":
            fix = "For GitHub Pages, add a target with `type: git`. Else upload the output of `mlblog build`."
            warnings.append(warning(config, f"nothing is deployed to the target of type `{kind}`", fix))
            continue
        if entry.get("ignore_pattern"):
            fix = "List those files under `ignore:` at the top level, and remove `ignore_pattern`."
            raise refusal(config, "`ignore_pattern` is not read, so its files would be published", fix)
        if entry.get("extend_dirs"):
            fix = f"Move those folders into `{config.source_dir}` to publish them."
            warnings.append(warning(config, "`extend_dirs` is not read", fix))
        for target in _read_entry(config, checkout, entry):
            _check(config, checkout, target)
            targets.setdefault((target.address.identity(checkout.top), target.branch), target)
    if not targets:
        raise SiteError(*(replace(problem, is_warning=False) for problem in warnings))
    return list(targets.values()), warnings


def _read_entry(config: Config, checkout: Checkout, entry: dict[str, Any]) -> Iterator[Target]:
    now = config.in_zone(datetime.now(UTC))
    message = as_text(entry.get("message") or entry.get("msg")) or _MESSAGE
    message = _NOW.sub(lambda call: format_date(now, call[1] or "YYYY-MM-DD HH:mm:ss"), message)
    committer = as_text(entry.get("name")), as_text(entry.get("email"))
    for url, branch, token in _repositories(config, entry):
        remote_urls = checkout.push_urls(url or "origin")
        if not url and not remote_urls:
            fix = f"Run `git remote add origin URL`, or name the repository:\n{_EXAMPLE}"
            raise refusal(config, "there is nowhere to deploy to: no `repo`, and no git remote `origin`", fix)
        for typed, address in remote_urls or [(url, _locate(config, checkout.resolve(url)))]:
            named = read_address(typed)
            user, secret = address.user or named.user, _token(config, token) or address.secret or named.secret
            default = "gh-pages" if remote_urls else _hexo_branch(named)
            yield Target(named, Address(address.url, user, secret), branch or default, message, *committer)


def _repositories(config: Config, entry: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Address, branch and token; each may be empty."""
    repo = entry.get("repo") or entry.get("repository") or ""
    if isinstance(repo, str):
        url, branch = _split(repo)
        yield url, as_text(entry.get("branch")) or branch, as_text(entry.get("token"))
        return
    for item in repo if isinstance(repo, list) else [repo] if "url" in repo else repo.values():
        if isinstance(item, str) and item.strip():
            yield *_split(item), ""
        elif isinstance(item, dict) and item.get("url"):
            yield as_text(item["url"]), as_text(item.get("branch")), as_text(item.get("token"))
        else:
            raise refusal(config, "a repository under `repo` has no address", "Give it a `url`.")


def _split(repo: str) -> tuple[str, str]:
    url, comma, branch = repo.rpartition(",")
    return (url.strip(), branch.strip()) if comma and "@" not in branch else (repo.strip(), "")


def _locate(config: Config, address: Address) -> Address:
    if address.host or "://" in address.url:
        return address
    return Address(str(config.directory / os.path.expanduser(address.url)))


def _token(config: Config, typed: str) -> str:
    if not typed.startswith("$"):
        return typed
    if not (token := os.environ.get(typed.strip("${}"), "").strip()):
        raise refusal(config, f"`token` names the variable {typed}, which is not set", "Set it.")
    return token


def _hexo_branch(address: Address) -> str:
    host = address.host if address.url.endswith(".git") else ""
    if host == "github.com" and not address.name.endswith((".github.io", ".github.com")):
        return "gh-pages"
    return "coding-pages" if host == "coding.net" else "master"


def _check(config: Config, checkout: Checkout, target: Target) -> None:
    branch = target.branch
    ref = f"refs/heads/{branch}"
    if branch == "HEAD" or checkout.git.ask("check-ref-format", "--normalize", ref) != ref:
        raise refusal(config, f"`{branch}` cannot be the name of a branch", "Write `branch: gh-pages`.")
    if checkout.is_own_repository(target.address):
        raise refusal(config, "`repo` is the site's own working copy", "Name the repository that is served.")
    if checkout.is_working_branch(target.address, branch):
        raise sources_refusal(config, target, "It is the branch that you have checked out.")


def sources_refusal(config: Config, target: Target, evidence: str) -> SiteError:
    other = "gh-pages" if target.branch != "gh-pages" else "site"
    fix = (
        f"Deploy to a branch of its own (`branch: {other}` under `deploy:`) and choose it in the\n"
        "repository's Settings > Pages, or publish from Actions with `mlblog deploy --workflow`."
    )
    return refusal(config, f"{target} holds sources, which a deploy would replace", fix, evidence)
