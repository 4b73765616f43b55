"""Every route against every role, and what else the gate checks."""

import httpx
import pytest

from tests.helpers import ok, problem, unique_name
from tests.servers import serving

ROLES = {"admin", "annotator", "viewer"}
ADMIN, ANNOTATOR, VIEWER, OPEN = {"admin"}, {"admin", "annotator"}, {"admin", "viewer"}, ROLES | {"nobody"}
Q = "/v1/queues/{queue}"
MAY_CALL = {
    "GET /healthz": OPEN,
    "GET /readyz": OPEN,
    "GET /metrics": VIEWER,
    "GET /v1/me": ROLES,
    "GET /v1/tokens": ADMIN,
    "POST /v1/tokens": ADMIN,
    "DELETE /v1/tokens/{token_id}": ADMIN,
    "GET /v1/datasets": ADMIN,
    "PUT /v1/datasets/{name}": ADMIN,
    "GET /v1/datasets/{name}": ADMIN,
    "DELETE /v1/datasets/{name}": ADMIN,
    "POST /v1/datasets/{name}/items": ADMIN,
    "GET /v1/queues": ROLES,
    f"PUT {Q}": ADMIN,
    f"GET {Q}": ROLES,
    f"PATCH {Q}": ADMIN,
    f"POST {Q}/imports": ADMIN,
    f"POST {Q}/classes": ADMIN,
    f"POST {Q}/merges": ADMIN,
    f"POST {Q}/audit": ADMIN,
    f"POST {Q}/handovers": ADMIN,
    f"POST {Q}/next": ANNOTATOR,
    f"POST {Q}/answers": ANNOTATOR,
    f"POST {Q}/skips": ANNOTATOR,
    f"POST {Q}/undos": ANNOTATOR,
    f"POST {Q}/renewals": ANNOTATOR,
    f"GET {Q}/answers": ROLES,
    f"GET {Q}/items/{{item}}": ROLES,
    f"GET {Q}/pictures/{{position}}": ROLES,
    f"GET {Q}/log": VIEWER,
    f"GET {Q}/events": VIEWER,
    f"GET {Q}/assessments": VIEWER,
    f"GET {Q}/finds": VIEWER,
    f"GET {Q}/forecast": VIEWER,
    f"GET {Q}/certificate": VIEWER,
    f"GET {Q}/certificates": VIEWER,
    f"GET {Q}/certificates/{{number}}": VIEWER,
    f"GET {Q}/certificates/{{number}}/export": VIEWER,
    f"GET {Q}/certificates/{{number}}/model": VIEWER,
    f"GET {Q}/audit": VIEWER,
    f"GET {Q}/audits": VIEWER,
    f"GET {Q}/audits/{{number}}": VIEWER,
    f"GET {Q}/audits/{{number}}/model": VIEWER,
    f"DELETE {Q}/audit": ADMIN,
    f"POST {Q}/releases": ANNOTATOR,
    "POST /v1/me/releases": ANNOTATOR,
    f"GET {Q}/review": VIEWER,
    f"GET {Q}/explanation": VIEWER,
    f"GET {Q}/annotators": VIEWER,
    f"GET {Q}/disagreements": VIEWER,
    f"GET {Q}/export": VIEWER,
    f"GET {Q}/model": VIEWER,
    f"POST {Q}/predict": VIEWER,
    f"DELETE {Q}": ADMIN,
}
# Where a route checks the role only after the body has been found valid.
BODIES = {
    "POST /v1/me/releases": {},
    f"POST {Q}/answers": {"item": "0", "revision": 0, "label": "a"},
    f"POST {Q}/classes": {"name": "c"},
}


def grant(http, role, name="ann", queue=None):
    return ok(http.post("/v1/tokens", json={"role": role, "name": name, "queue": queue}), 201)


def test_every_route_has_a_rule_and_says_if_it_needs_a_token(sqlite_server):
    paths = ok(sqlite_server.client().get("/openapi.json"))["paths"]
    guarded = {
        f"{verb.upper()} {path}": bool(about["security"])
        for path in paths
        for verb, about in paths[path].items()
    }
    assert guarded == {route: roles != OPEN for route, roles in MAY_CALL.items()}


@pytest.mark.parametrize("role", sorted(OPEN))
def test_a_role_may_call_its_routes_and_no_others(server, http, new_queue, role):
    own, other = new_queue(30), new_queue(30)
    limit = own.name if role in ("annotator", "viewer") else None
    caller = server.client("guess" if role == "nobody" else grant(http, role, queue=limit)["token"])

    def call(route, queue):
        verb, path = route.split()
        names = {
            "queue": queue.name,
            "name": "absent",
            "token_id": "0" * 16,
            "item": 0,
            "position": 0,
            "number": 1,
        }
        body = None if verb in ("GET", "DELETE") else BODIES.get(route, {})
        params = {"seconds": 0} if path.endswith("/events") else {}
        reply = caller.request(verb, path.format(**names), params=params, json=body)
        assert reply.status_code < 500, (route, reply.text)
        return reply.status_code

    refusal = 401 if role == "nobody" else 403
    refused = {route: status for route in MAY_CALL if (status := call(route, own)) in (401, 403)}
    assert refused == {route: refusal for route, roles in MAY_CALL.items() if role not in roles}
    if limit:
        assert {call(route, other) for route in MAY_CALL if Q in route} == {403}
        assert [queue["name"] for queue in ok(caller.get("/v1/queues"))["queues"]] == [own.name]
        assert other.name not in caller.get("/metrics").text


def test_an_annotators_token_says_who_answers(server, http, new_queue):
    queue = new_queue()
    (theirs,), _ = queue.label(1, annotator="bob")
    queue.http = server.client(grant(http, "annotator", "ann")["token"])
    problem(queue.post("next", annotator="bob"), 403, "wrong_annotator")
    ok(queue.answer(queue.next(None), None), 201)
    problem(queue.post("undos", item=theirs, revision=1), 403, "not_yours")
    seen = ok(queue.http.get(f"{queue.path}/answers?annotator=bob"))["answers"]
    assert [answer["annotator"] for answer in seen] == ["ann"]


def test_a_token_ends_when_it_is_revoked_or_its_queue_is_deleted(server, http, new_queue):
    queue = new_queue(30)
    revoked, limited = grant(http, "viewer"), grant(http, "annotator", queue=queue.name)
    assert revoked["token"] not in http.get("/v1/tokens").text
    with server.client(revoked["token"]).stream("GET", f"{queue.path}/events") as stream:
        assert stream.status_code == 200
        assert http.delete(f"/v1/tokens/{revoked['id']}").status_code == 204
        stream.read()  # Ends only because of the revocation.
    http.delete(queue.path)
    ok(http.put(queue.path, json=queue.spec), 201)
    for token in (revoked, limited):
        problem(server.client(token["token"]).get("/v1/me"), 401, "bad_token")


def test_tokens_are_stored_only_as_hashes(sqlite_server):
    name = unique_name()
    token = grant(sqlite_server.client(), "viewer", name)["token"]
    stored = b"".join(path.read_bytes() for path in sqlite_server.data_dir.glob("stopwise.db*"))
    assert name.encode() in stored
    assert token.encode() not in stored


def test_by_default_only_local_names_are_served_and_no_origin(sqlite_server):
    http = sqlite_server.client()
    problem(http.get("/v1/me", headers={"Host": "pages.example"}), 403, "unknown_host")
    reply = http.get("/v1/me", headers={"Host": "localhost:8000", "Origin": "https://pages.example"})
    assert reply.status_code == 200
    assert "access-control-allow-origin" not in reply.headers


def test_named_hosts_origins_and_limits(tmp_path):
    named = {
        "allowed_hosts": "labels.example",
        "cors_origins": "https://app.example",
        "max_upload_bytes": 1_000,
    }
    with serving(tmp_path, **named) as server:
        http = server.client()
        ok(http.get("/v1/me", headers={"Host": "Labels.example"}))
        for origin, status in (("https://app.example", 200), ("https://pages.example", 400)):
            headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
            assert httpx.options(f"{server.url}/v1/tokens", headers=headers).status_code == status

        upload = http.build_request("PUT", "/v1/datasets/big", files={"file": ("big.csv", b"x\n" * 1_000)})
        assert "1,000 bytes" in problem(http.send(upload), 413, "body_too_large")
        form = {"Content-Type": upload.headers["content-type"]}
        unsized = http.put("/v1/datasets/big", content=iter(upload.stream), headers=form)
        problem(unsized, 413, "body_too_large")
        problem(http.post("/v1/tokens", content=b" " * (16 * 2**20 + 1)), 413, "body_too_large")
        assert ok(http.get("/v1/datasets")) == {"datasets": []}
