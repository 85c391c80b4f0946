"""`mlblog serve`: the route table served from memory, each page made when it is asked for."""

from mlblog.preview.server import PortError, run_preview

__all__ = ["PortError", "run_preview"]
