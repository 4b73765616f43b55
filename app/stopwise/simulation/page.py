"""The frame of a report: one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files


def page(kind: str, data: str, description: str, sections: Iterable[str], style: str = "") -> str:
    name, style = escape(data), files(__package__).joinpath("report.css").read_text("utf-8") + style
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{name}: Stopwise {kind}</title><style>{style}</style>"
        f"<body><p>Stopwise {kind}</p><h1>{name}</h1><p>{escape(description)}</p>"
        f"{''.join(sections)}</body></html>"
    )


def section(title: str, note: str, layout: str, parts: Iterable[str]) -> str:
    body = "".join(parts)
    return body and f'<h2>{escape(title)}</h2><p>{escape(note)}</p><div class="{layout}">{body}</div>'


def cells(texts: Iterable[str], tag: str = "td") -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
