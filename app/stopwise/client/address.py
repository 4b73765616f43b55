"""Where a service is, and the token for it."""

import ipaddress
import os
import re
from pathlib import Path

import httpx

from stopwise.errors import InvalidInput, Unauthenticated

DEFAULT_URL = "http://127.0.0.1:8000"


def parse_url(text: str) -> httpx.URL:
    """Without what is not the address, such as the token of a pasted sign-in link."""
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InvalidInput("bad_url", f"A URL must start with http:// or https://, as in {DEFAULT_URL}.")
    return url.copy_with(userinfo=b"", query=None, fragment=None)


def is_local(url: httpx.URL) -> bool:
    try:
        return url.host == "localhost" or ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return False


def checked_token(token: str) -> str:
    """A malformed one would otherwise be quoted in the HTTP library's error."""
    if not re.fullmatch(r"[ -~]+", token := token.strip()):
        raise Unauthenticated("bad_token", "The token is blank or has a character that no token has.")
    return token


def local_token(url: httpx.URL, data_dir: str | os.PathLike[str] | None) -> str:
    """The one that `stopwise serve` keeps in its data folder. It is never sent to another machine."""
    path = Path(data_dir or os.environ.get("STOPWISE_DATA_DIR") or "stopwise-data", "token")
    if is_local(url) and os.access(path, os.R_OK):
        return path.read_text()
    hint = f" A local `stopwise serve` keeps one in its data folder, but {path} is not there."
    raise Unauthenticated("no_token", "Give a token, or set STOPWISE_TOKEN." + hint * is_local(url))
