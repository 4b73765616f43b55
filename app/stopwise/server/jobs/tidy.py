"""Delete what nothing needs any more."""

import time
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from stopwise.server.store import cleanup
from stopwise.server.store.blobs import find
from stopwise.server.store.context import AppContext

KEEP_SECONDS = 3_600
CACHE_SECONDS = 7 * 86_400


def tidy(app: AppContext, keep_seconds: float = KEEP_SECONDS) -> None:
    """Old task results, with the models and uploads in them; dead workers; stray blobs; stale cache."""
    cutoff = time.time() - keep_seconds
    _prune_cache(app.cache, app.settings.cache_bytes, cutoff)
    with app.database.write() as connection:
        needed = cleanup.delete_unused(connection, cutoff)
    app.blobs.prune(needed, written_before=cutoff)


def _prune_cache(folder: Path, room: int, cutoff: float) -> None:
    """Files go after a week unused, or sooner, oldest first, to fit. None used since `cutoff` does."""
    files = []
    for path in find(folder, "**"):
        with suppress(FileNotFoundError):
            if S_ISREG((about := path.stat()).st_mode):
                files.append((max(about.st_atime, about.st_mtime), about.st_size, path))
    for used, size, path in sorted(files, reverse=True):
        room -= size
        if used < cutoff and (room < 0 or used < time.time() - CACHE_SECONDS):
            path.unlink(missing_ok=True)
