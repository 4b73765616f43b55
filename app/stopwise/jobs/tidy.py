"""Delete what nothing needs any more."""

import time
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from sqlalchemy import delete, select, union

from stopwise.store.site import Site
from stopwise.store.tables import additions, datasets, jobs, queues, tasks, workers

KEEP_SECONDS = 3_600
CACHE_SECONDS = 7 * 86_400


def tidy(site: Site, keep_seconds: float = KEEP_SECONDS) -> None:
    """Old task results, with the models and uploads in them; dead workers; stray blobs; stale cache."""
    cutoff = time.time() - keep_seconds
    _prune_cache(site.settings.data_dir / "cache", site.settings.cache_bytes, cutoff)
    owners = (select(datasets.c.id), select(additions.c.id), select(tasks.c.id))
    with site.database.write() as connection:
        finished = tasks.c.result.is_not(None) | tasks.c.error.is_not(None)
        connection.execute(delete(tasks).where(tasks.c.asked_at < cutoff, finished))
        connection.execute(delete(jobs).where(jobs.c.subject.not_in(union(*owners, select(queues.c.id)))))
        connection.execute(delete(workers).where(workers.c.seen_at < cutoff))
        needed = set(connection.scalars(union(*owners)))
    site.blobs.prune(needed, written_before=cutoff)


def _prune_cache(folder: Path, room: int, cutoff: float) -> None:
    """Files go after a week unused, or sooner, oldest first, to fit. None used since `cutoff` does."""
    files = []
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            if S_ISREG((about := path.stat()).st_mode):
                files.append((max(about.st_atime, about.st_mtime), about.st_size, path))
    for used, size, path in sorted(files, reverse=True):
        room -= size
        if used < cutoff and (room < 0 or used < time.time() - CACHE_SECONDS):
            path.unlink(missing_ok=True)
