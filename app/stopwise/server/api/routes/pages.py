"""The web pages: static files that hold no data, and so need no token."""

import hashlib
import re
from pathlib import Path
from string import Template

from fastapi import APIRouter, HTTPException, Response

router = APIRouter(include_in_schema=False)

_WEB = Path(__file__).parents[2] / "web"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}
_ASSET = re.compile(r"([a-z-]{1,40}/){0,3}[a-z-]{1,40}\.[a-z2]{1,5}")
_POLICY = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser refuses every way of turning a string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
]
_HEADERS = {"Content-Security-Policy": "; ".join(_POLICY), "Referrer-Policy": "no-referrer"}


@router.get("/")
def get_page() -> Response:
    """The one page. It names every asset, so they load side by side, under a path that changes with them."""
    assets = sorted(path for path in _WEB.rglob("*") if path.suffix in _TYPES)
    folder = "static/" + hashlib.sha256(b"".join(path.read_bytes() for path in assets)).hexdigest()[:12]
    links = [
        f'<link rel="{relation}" href="{folder}/{path.relative_to(_WEB).as_posix()}">'
        for suffix, relation in ((".css", "stylesheet"), (".js", "modulepreload"))
        for path in assets
        if path.suffix == suffix
    ]
    page = Template((_WEB / "index.html").read_text("utf-8")).substitute(
        folder=folder, links="\n".join(links)
    )
    return Response(page, media_type="text/html", headers=_HEADERS | {"Cache-Control": "no-cache"})


@router.get("/static/{version}/{name:path}")
async def get_asset(version: str, name: str) -> Response:
    path = _WEB / name
    if not (_ASSET.fullmatch(name) and path.suffix in _TYPES and path.is_file()):
        raise HTTPException(404)
    headers = _HEADERS | {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(path.read_bytes(), media_type=_TYPES[path.suffix], headers=headers)
