"""A throwaway site on disk, driven through the real command."""

import os
import subprocess
import sys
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
