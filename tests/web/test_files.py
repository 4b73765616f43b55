"""How the pages are served. These need no browser."""

import re

import httpx
import pytest


@pytest.fixture
def anyone(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


def test_the_page_and_all_that_it_names_need_no_token(anyone):
    page = anyone.get("/")
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "trusted-types 'none'" in policy and "unsafe" not in policy
    assert page.headers["cache-control"] == "no-cache"
    assets = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert len(assets) > 20
    for asset in assets:
        assert asset.startswith("static/")
        assert "immutable" in anyone.get(f"/{asset}").raise_for_status().headers["cache-control"]


@pytest.mark.parametrize(
    "name", ["index.html", "js", "js/none.js", "..%2Fsettings.py", "js/..%2Ficon.svg", "%00.js"]
)
def test_nothing_else_is_served(anyone, name):
    assert anyone.get(f"/static/any/{name}").status_code == 404


def test_the_pages_are_no_part_of_the_api(anyone):
    assert not [
        path for path in anyone.get("/openapi.json").json()["paths"] if path == "/" or "static" in path
    ]
