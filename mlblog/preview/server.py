"""The preview's web server, for this machine only."""

import asyncio
import errno
import mimetypes
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mlblog.errors import Problem
from mlblog.preview.live_site import LiveSite
from mlblog.preview.panel import OWN_PATH
from mlblog.preview.watcher import Watcher

_DEFAULT_PORTS = range(4000, 4100)
_UNCACHED = {"Cache-Control": "no-store"}


class PortError(Exception):
    pass


def run_preview(
    root: Path,
    port: int | None,
    opens_browser: bool,
    say: Callable[[str], None],
    report: Callable[[Sequence[Problem]], None],
) -> None:
    listener = _listen(port)
    changes = _Changes()
    site = LiveSite(root, say, report, changes.announce)
    address = f"http://localhost:{listener.getsockname()[1]}{site.url_root}"
    say(f"Previewing at {address} with drafts and scheduled posts. Ctrl-C stops.")
    if opens_browser:
        import webbrowser

        webbrowser.open(address)
    with suppress(KeyboardInterrupt):
        _Server(site, changes).run([listener])


def _listen(port: int | None) -> socket.socket:
    for choice in _DEFAULT_PORTS if port is None else [port]:
        try:
            listener = socket.create_server(("127.0.0.1", choice))
        except OSError as error:
            if port is not None:
                cause = (
                    "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
                )
                raise PortError(f"port {port} {cause}; choose another, or leave out -p") from None
        else:
            # Otherwise a reply's body waits 40 ms for its headers to be acknowledged.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise PortError(f"ports {_DEFAULT_PORTS[0]} to {_DEFAULT_PORTS[-1]} are in use; choose another with -p")


class _Changes:
    """Wakes the open pages' event streams, from any thread."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.next = asyncio.Event()

    def announce(self) -> None:
        if loop := self.loop:
            loop.call_soon_threadsafe(self.wake)

    def wake(self) -> None:
        waiting, self.next = self.next, asyncio.Event()
        waiting.set()


class _Server(uvicorn.Server):
    def __init__(self, site: LiveSite, changes: _Changes) -> None:
        self._site, self._changes, self._watcher = site, changes, Watcher(site)
        routes = [
            Route(f"{OWN_PATH}events", self._events),
            Mount(OWN_PATH, StaticFiles(directory=Path(__file__).parent / "static")),
            Route("/{path:path}", self._page),
        ]
        # Another name that resolves here would let a web page read the drafts.
        hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"])
        app = Starlette(routes=routes, middleware=[hosts])
        super().__init__(
            uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=2)
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._changes.loop = asyncio.get_running_loop()
        self._watcher.start()
        self._site.warm_up()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._changes.wake()
        await super().shutdown(sockets)
        self._changes.loop = None
        self._watcher.stop()
        self._site.close()

    async def _page(self, request: Request) -> Response:
        is_update = "mlblog-update" in request.headers
        reply = await asyncio.to_thread(self._site.respond, f"/{request.path_params['path']}", is_update)
        if reply.location:
            return RedirectResponse(reply.location, reply.status, _UNCACHED)
        media_type = mimetypes.guess_type(reply.name)[0] or "application/octet-stream"
        if reply.file:
            return FileResponse(reply.file, reply.status, _UNCACHED, media_type)
        return Response(reply.body, reply.status, _UNCACHED, media_type)

    async def _events(self, _: Request) -> Response:
        async def revisions() -> AsyncIterator[str]:
            while not self.should_exit:
                change = self._changes.next
                yield f"retry: 500\ndata: {self._site.revision}\n\n"
                await change.wait()

        return StreamingResponse(revisions(), headers=_UNCACHED, media_type="text/event-stream")
