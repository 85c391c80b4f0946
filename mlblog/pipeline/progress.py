"""What a build tells its caller while it works."""

from typing import Protocol


class Progress(Protocol):
    def say(self, line: str) -> None: ...

    def step(self, name: str, done: int, total: int) -> None: ...
