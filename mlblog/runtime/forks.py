"""Templates: processes that do nothing but fork workers, and report how those ended."""

import ctypes
import os
import random
import select
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

from mlblog.runtime import native_threads
from mlblog.runtime.ending import kill_tree
from mlblog.runtime.messages import Channel, Copied, Exited, Loaded, Refused, Started
from mlblog.runtime.obstacles import Obstacle, Origins

_PR_SET_CHILD_SUBREAPER = 36


def serve_as_warm_process(control: int) -> Channel:
    """Returns only in a new worker."""
    if sys.platform == "linux":  # adopt snapshots, and whatever a post leaves behind in a session of its own
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with suppress(OSError):
        Channel(-1, control).send(Loaded(tuple(sys.modules)))
    if channel := _serve(control):
        return channel
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        _kill_descendants()
    os._exit(0)


def _kill_descendants() -> None:
    import psutil

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        os.wait()


def _serve(descriptor: int, is_snapshot: bool = False) -> Channel | None:
    """Returns a channel in each new worker, and None in the template once the builder has let go of it."""
    workers: dict[int, Channel] = {}
    with socket.socket(fileno=descriptor) as control, _child_alarm() as alarm:
        control.setblocking(True)  # whatever default timeout the post has set
        watched = [control, alarm]
        # A snapshot may be dropped while its worker runs, and that worker must still be waited for.
        while control in watched or workers:
            ready = select.select(watched, [], [])[0]
            if alarm in ready:
                alarm.recv(4096)
                _reap(workers)
            if control not in ready:
                continue
            if not (received := _receive_descriptor(control)):
                watched.remove(control)
                for pid in () if is_snapshot else workers:
                    kill_tree(pid)
            elif pid := _fork():
                workers[pid] = Channel(received, received)
                with suppress(OSError):
                    control.send(b"r")  # received
            else:
                os.setsid()
                for other in workers.values():
                    other.close()
                return Channel(received, received)
    return None


@contextmanager
def _child_alarm() -> Iterator[socket.socket]:
    """A socket that can be read whenever a child has ended."""
    alarm, bell = socket.socketpair()
    with alarm, bell:
        bell.setblocking(False)
        handler = signal.signal(signal.SIGCHLD, lambda *_: None)
        wakeup = signal.set_wakeup_fd(bell.fileno())
        yield alarm
        signal.set_wakeup_fd(wakeup)
        signal.signal(signal.SIGCHLD, handler)


def _receive_descriptor(carrier: socket.socket) -> int | None:
    with suppress(OSError):
        for descriptor in socket.recv_fds(carrier, 1, 1)[1]:
            os.set_inheritable(descriptor, False)
            return descriptor
    return None


def _fork() -> int:
    with warnings.catch_warnings(action="ignore"):  # of BLAS threads, which stop themselves for a fork
        return os.fork()


def _reap(workers: dict[int, Channel]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if channel := workers.pop(ended[0], None):
                kill_tree(ended[0])
                with suppress(OSError):
                    channel.send(Exited(os.waitstatus_to_exitcode(ended[1])))
                channel.close()


def take_snapshot(
    channel: Channel,
    own_descriptors: Collection[int],
    is_shared: bool,
    origins: Origins,
    in_copy: Callable[[], None],
) -> Channel:
    """Returns at once in this process, and later in each worker that resumes from here, with its channel."""
    from mlblog.runtime import fork_safety

    with socket.socket(fileno=os.dup(channel.reader)) as carrier:
        carrier.setblocking(True)
        control = _receive_descriptor(carrier)
    if control is None:
        raise EOFError
    try:
        handles = fork_safety.prepare({*own_descriptors, channel.reader, channel.writer, control})
        were_idle = native_threads.wait_until_idle()
    except Exception as error:  # it reaches into other libraries, and a run must not fail for a snapshot
        os.close(control)
        obstacle = error if isinstance(error, Obstacle) else Obstacle(f"could not be copied: {error!r}")
        channel.send(Refused(obstacle.reason, origins.cell_of(obstacle.thing)))
        return channel
    random_state = random.getstate()  # a fork reseeds it
    if not (pid := _fork_orphan()):
        handles.renew_pipes()
        in_copy()
        if not (resumed := _serve(control, is_snapshot=True)) or not handles.restore():
            os._exit(0)
        random.setstate(random_state)
        resumed.send(Started(os.getpid()))
        return resumed
    os.close(control)
    lacks_threads = native_threads.count_others() > threading.active_count() - 1
    if lacks_threads and not were_idle:
        channel.send(Refused("left a library's threads at work"))
    elif handles.has_pollers and not lacks_threads:
        channel.send(Refused("left an event loop open"))
    elif is_shared and (handles or lacks_threads):
        channel.send(Refused("holds threads, files or locks"))
    else:
        channel.send(Copied(pid, lacks_threads, () if is_shared else fork_safety.keep_temporary_folders()))
    return channel


def _fork_orphan() -> int:
    """Like `os.fork`, but the copy is not among this process's children, and outlives its group."""
    reader, writer = os.pipe()
    with open(reader, "rb") as incoming, open(writer, "wb", buffering=0) as outgoing:
        if go_between := _fork():
            outgoing.close()
            os.waitpid(go_between, 0)
            return int(incoming.read())
        os.setsid()
        if pid := _fork():
            outgoing.write(b"%d" % pid)
            os._exit(0)
    return 0
