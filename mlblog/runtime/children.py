"""Track a Python that a post has spawned, such as a worker of joblib or of a data loader."""

from mlblog.runtime import imports, system_calls
from mlblog.runtime.messages import Begin
from mlblog.runtime.tracking import Tracker


def track_this_child(root: str, folder: str, spool: str, watch: str) -> None:
    tracker = Tracker(lambda: None, is_in_child=True)
    tracker.begin(Begin(root, folder, spool), is_watched_already=watch == "system")
    if watch == "system":
        system_calls.spare_installed_files()
    else:
        imports.adapt()
