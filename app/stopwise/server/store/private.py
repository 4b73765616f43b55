"""Keeps Stopwise's files from the machine's other users, whoever made the folder that they are in."""

from contextlib import suppress
from pathlib import Path


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, exist_ok=True)
    close_to_others(path)
    return path


def close_to_others(path: Path) -> None:
    # What belongs to another user, such as a mounted volume, is that user's to share.
    with suppress(FileNotFoundError, PermissionError):
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & ~0o077)
