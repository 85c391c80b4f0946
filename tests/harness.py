"""A throwaway site on disk, driven through the real command."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
MLBLOG = [sys.executable, "-m", "mlblog"]


class Site:
    """Posts are served at /NAME/ unless a test configures another permalink."""

    def __init__(self, root):
        self.root = root
        self.public = root / "public"
        (root / "content/_posts").mkdir(parents=True)
        self.configure()

    def configure(self, more="", **keys):
        keys = {
            "title": "Notes",
            "url": "https://notes.test",
            "timezone": "UTC",
            "permalink": ":title/",
        } | keys
        self.write("_config.yml", "".join(f"{key}: {value}\n" for key, value in keys.items()) + more)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def post(self, name, body="Text.", more="", *, folder="_posts", extension="md", **keys):
        """With no further keys, the body starts on line 5."""
        keys = {"title": name, "date": "2020-01-02"} | keys
        head = "".join(f"{key}: {value}\n" for key, value in keys.items() if value is not None)
        return self.write(f"content/{folder}/{name}.{extension}", f"---\n{head}{more}---\n{body}\n")

    def run(self, *arguments, status=0, env=None, input=""):
        """Run mlblog, check its exit status, and return all that it printed."""
        done = subprocess.run(
            [*MLBLOG, *map(str, arguments)],
            cwd=self.root,
            env=os.environ | (env or {}),
            input=input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback (most recent call last)" not in done.stdout, done.stdout
        assert done.returncode == status, done.stdout
        return done.stdout

    def build(self, *arguments, **options):
        return self.run("build", *arguments, **options)

    def read(self, path):
        """An output file; `x/` means `x/index.html`."""
        return (self.public / (f"{path}index.html" if path[-1:] in "/" else path)).read_text("utf-8")

    def output(self):
        """Every output file's bytes, by path."""
        files = (file for file in sorted(self.public.rglob("*")) if file.is_file())
        return {file.relative_to(self.public).as_posix(): file.read_bytes() for file in files}


class Preview:
    """`mlblog serve` on a site, as a context manager."""

    def __init__(self, site_root, *arguments, command=MLBLOG):
        self.process = subprocess.Popen(
            [*command, "serve", *map(str, arguments)],
            cwd=site_root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        first = self.process.stdout.readline()
        found = re.search(r"http://localhost:(\d+)\S*", first)
        assert found, first + self.process.stdout.read()
        self.url, self.port, self.lines = found[0], int(found[1]), []
        self._reader = threading.Thread(
            target=lambda: [self.lines.append(line) for line in self.process.stdout]
        )
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        try:
            assert self.process.wait(30) == 0
        finally:
            self.process.kill()
        self._reader.join()
        assert "Traceback (most recent call last)" not in "".join(self.lines), "".join(self.lines)

    def get(self, path, **headers):
        """The response to exactly this path, with its body as `text`. Redirects are not followed."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
            return response

    def wait_for(self, path, text):
        return wait_until(lambda: text in (page := self.get(path).text) and page)

    def runs(self):
        return [line for line in self.lines if line.startswith("Running ")]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result
