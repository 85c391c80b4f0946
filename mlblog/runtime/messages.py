"""What the builder and a worker say to each other."""

import os
from typing import Literal

import msgspec
from msgspec import Struct

from mlblog.runtime.values import Cell, CellResult

# Files in a run's spool folder. The worker and its children append to them.
STREAMS: tuple[Literal["stdout", "stderr"], ...] = ("stdout", "stderr")

# The exit status of a worker whose post did something that bears on a library that was loaded ahead of it.
MUST_IMPORT_ALONE = 117


class Begin(Struct, tag=True):
    root: str
    folder: str
    spool: str
    import_folders: tuple[str, ...] = ()  # of the author's modules
    may_be_copied: bool = False


class RunCell(Struct, tag=True):
    index: int
    cell: Cell


class TakeSnapshot(Struct, tag=True):
    """Followed by the socket on which the snapshot is to listen."""

    is_shared: bool  # by several posts at once


class Preload(Struct, tag=True):
    """Import these ahead of a post. The answer is `Loaded` or `Refused`."""

    names: tuple[str, ...]
    begin: Begin
    is_guess: bool = False  # a post may never import them, so they must leave no trace at all


class Finish(Struct, tag=True):
    pass


class Frame(Struct):
    """A line of the author's code: `place` is a cell's index or a file's path."""

    place: int | str
    line: int
    function: str
    text: str


class Started(Struct, tag=True):
    pid: int


class Loaded(Struct, tag=True):
    modules: tuple[str, ...]  # all of `sys.modules`


class Copied(Struct, tag=True):
    pid: int  # of the snapshot
    lacks_threads: bool  # the process had idle ones in compiled code
    temporary_folders: tuple[str, ...]  # that the builder is to remove once no snapshot needs them


class Refused(Struct, tag=True):
    reason: str = ""  # ends the sentence "This cell ..."
    cell: int | None = None  # the one to blame, if not the last


class Failed(Struct, tag=True):
    message: str
    fix: str = ""
    frames: tuple[Frame, ...] = ()


class Done(Struct, tag=True):
    result: CellResult


class Finished(Struct, tag=True):
    modules: tuple[str, ...]  # all of `sys.modules`


class Exited(Struct, tag=True):
    status: int  # negative for a signal


Request = Preload | Begin | RunCell | TakeSnapshot | Finish
Reply = Started | Loaded | Copied | Refused | Failed | Done | Finished | Exited
Message = Request | Reply


class Channel:
    """Messages over a pair of descriptors. Nothing is read ahead, so descriptors can be sent in between."""

    def __init__(self, reader: int, writer: int) -> None:
        self.reader, self.writer = reader, writer

    def send(self, message: Message) -> None:
        data = msgspec.msgpack.encode(message)
        rest = memoryview(len(data).to_bytes(8) + data)
        while rest:
            rest = rest[os.write(self.writer, rest) :]

    def receive(self) -> Message:
        data = self._read(int.from_bytes(self._read(8)))
        message: Message = msgspec.msgpack.decode(data, type=Message)
        return message

    def close(self) -> None:
        for descriptor in {self.reader, self.writer} - {-1}:
            os.close(descriptor)
        self.reader = self.writer = -1

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if not (more := os.read(self.reader, min(size - len(data), 1 << 20))):
                raise EOFError
            data += more
        return data
