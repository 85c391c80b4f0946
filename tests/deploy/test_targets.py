"""Which repository and branch `deploy:` means."""

import re

import pytest
from harness import Site


@pytest.mark.parametrize(
    ("setting", "branches"),
    [
        ("{type: ''}", {"gh-pages"}),
        ("{type: git, repo: REPO}", {"master"}),
        ("{type: git, repo: origin}", {"gh-pages"}),
        ("{type: git, repository: 'REPO,3.10'}", {"3.10"}),
        ("{type: git, repo: 'REPO,a', branch: 站点}", {"站点"}),
        ("{type: git, repo: {url: REPO, branch: a}, branch: b}", {"a"}),
        ("{type: git, repo: {x: 'REPO,a', y: {url: REPO, branch: b}}, branch: c}", {"a", "b"}),
        ("[{type: git, repo: REPO, branch: a}, {type: git, repo: ../blog.git, branch: b}]", {"a", "b"}),
        ("{type: git, repo: 'git@github.com:ada/notes.git'}", {"gh-pages"}),
        ("{type: git, repo: 'https://github.com/ada/notes'}", {"master"}),
        ("{type: git, repo: 'https://github.com/ada/ada.github.io.git'}", {"master"}),
    ],
)
def test_hexos_forms(blog, remote, git, setting, branches):
    for address in re.findall(r"'(.*github\.com.*)'", setting):
        git(blog.root, "config", f"url.{remote.path}.insteadOf", address)
    blog.configure(deploy=setting.replace("REPO", str(remote.path)))
    blog.run("deploy")
    assert remote.branches().keys() == branches


def test_message_and_committer(site, remote):
    message = "\"Notes of {{ now('YYYY-MM-DD') }} $(id)\\ndone\""
    site.configure(
        deploy=f"{{type: git, repo: {remote.path}, name: A <B>, email: a@b.test, message: {message}}}"
    )
    site.run("deploy")
    logged = remote.git("log", "--format=%an|%ae|%B", "master")
    assert re.fullmatch(r"A B\|a@b\.test\|Notes of \d{4}-\d\d-\d\d \$\(id\)\ndone", logged)


def test_a_site_in_a_subfolder_goes_to_origins_push_url(tmp_path, remote, new_remote, git):
    site, pushed = Site(tmp_path / "project/docs/blog"), new_remote("pushed")
    git(tmp_path / "project", "init")
    git(site.root, "remote", "add", "origin", remote.path)
    git(site.root, "remote", "set-url", "--push", "origin", "../pushed.git")
    site.run("deploy")
    assert remote.branches() == {} and "index.html" in pushed.files()


def test_another_type_beside_git_is_reported(blog, remote):
    blog.configure(deploy="[{type: baidu_url_submitter}, {type: git}]")
    assert "warning: nothing is deployed to the target of type `baidu_url_submitter`" in blog.run("deploy")
    assert remote.branches().keys() == {"gh-pages"}


def test_one_failing_target_fails_the_deploy_but_not_the_others(blog, remote, new_remote):
    new_remote("closed").hook("pre-receive", "exit 1")
    blog.configure(deploy="[{type: git, repo: ../closed.git}, {type: git}]")
    said = blog.run("deploy", status=1)
    assert "Deployed to `gh-pages`" in said and "nothing was deployed to `master`" in said
    assert remote.branches().keys() == {"gh-pages"}


def test_a_url_that_github_will_not_serve_is_reported(blog, remote, git):
    git(blog.root, "remote", "set-url", "origin", "https://github.com/Ada/notes.git")
    git(blog.root, "config", f"url.{remote.path}.pushInsteadOf", "https://github.com/Ada/notes.git")
    blog.configure(url="https://ada.github.io")
    said = blog.run("deploy")
    assert "Write `url: https://ada.github.io/notes`" in said
    assert "https://github.com/Ada/notes/settings/pages" in said
    blog.configure(url="https://ada.github.io/notes")
    assert "warning" not in blog.run("deploy")
