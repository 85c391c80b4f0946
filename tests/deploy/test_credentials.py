"""Logging in, against git's own HTTP backend on loopback, and ssh settings against a stand-in for ssh."""

import os
import subprocess
import threading
from base64 import b64decode, b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlblog.deploy.address import Address, read_address

TOKEN = "ghp_zq7MadeUpForTests"


class Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                self.server.arguments.update(process.cmdline())
        login = b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if not login.endswith(f":{TOKEN}"):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
            return
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": login.partition(":")[0],
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        answer = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer.stdout)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(remote, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http")
    with HTTPServer(("127.0.0.1", 0), Backend) as server:
        server.root, server.arguments = remote.path.parent, set()
        server.place = f"127.0.0.1:{server.server_port}/{remote.path.name}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "repo",
    [
        "{url: 'http://PLACE', token: $PAGES_TOKEN}",
        f"{{url: 'http://PLACE', token: {TOKEN}}}",
        f"'http://{TOKEN}@PLACE'",
        f"'http://ada:{TOKEN}@PLACE'",
        "'short:blog'",
    ],
)
def test_a_token_logs_in_and_is_neither_shown_nor_stored(blog, remote, server, git, tmp_path, repo):
    git(blog.root, "config", "credential.helper", f"store --file={tmp_path}/saved")
    git(blog.root, "config", f"url.http://ada:{TOKEN}@{server.place}.insteadOf", "short:blog")
    blog.configure(deploy=f"{{type: git, repo: {repo.replace('PLACE', server.place)}}}")
    env = {"PAGES_TOKEN": TOKEN, "GIT_TRACE_CURL": str(tmp_path / "trace"), "GIT_TRACE_REDACT": "0"}
    said = blog.run("deploy", env=env)
    assert "index.html" in remote.files("master")
    remote.commit({"CNAME": "notes.test"}, "master")
    remote.hook("pre-receive", f"echo refused {TOKEN}; exit 1")
    blog.post("second")
    said += blog.run("deploy", status=1, env=env)
    assert "refused ***" in said
    said += blog.run("deploy", "--dry-run", env=env)

    assert TOKEN not in said
    assert f"http://{server.place}" in server.arguments and TOKEN not in " ".join(server.arguments)
    stored = [file for file in tmp_path.rglob("*") if file.is_file() and TOKEN.encode() in file.read_bytes()]
    assert set(stored) <= {
        blog.root / "_config.yml",
        blog.root / ".git/config",
        remote.path / "hooks/pre-receive",
    }
    assert not (tmp_path / "trace").exists()


def test_a_wrong_token_fails_unprinted(blog, server):
    blog.configure(deploy=f"{{type: git, repo: 'http://ada:zq7/wrong@{server.place}'}}")
    said = blog.run("deploy", status=1)
    assert "Authentication failed" in said and "zq7" not in said


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("credential.helper", f"!f() {{ grep -q username=ada && echo password={TOKEN}; }}; f"),
        ("http.extraHeader", f"Authorization: Basic {b64encode(f'ada:{TOKEN}'.encode()).decode()}"),
    ],
)
def test_the_repositorys_own_login_settings_count(blog, remote, server, git, key, value):
    git(blog.root, "remote", "set-url", "origin", f"http://ada@{server.place}")
    git(blog.root, "config", key, value)
    blog.run("deploy")
    assert "index.html" in remote.files()


def test_the_repositorys_ssh_command_is_used(blog, remote, git):
    blog.write("my-ssh", '#!/bin/sh\nshift\nexec sh -c "$1"\n').chmod(0o755)
    git(blog.root, "remote", "set-url", "origin", f"git@notes.test:{remote.path}")
    git(blog.root, "config", "core.sshCommand", "./my-ssh")
    git(blog.root, "config", "ssh.variant", "simple")
    blog.run("deploy", env={"GIT_ALLOW_PROTOCOL": "ssh"})
    assert "index.html" in remote.files()


@given(st.text(), st.text(min_size=1))
def test_any_login_is_taken_out_of_an_address(user, secret):
    typed = f"https://{quote(user, safe='')}:{quote(secret, safe='')}@notes.test:8443/a/b.git"
    assert read_address(typed) == Address("https://notes.test:8443/a/b.git", user, secret)
