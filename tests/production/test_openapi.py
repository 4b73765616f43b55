"""Schemathesis: whatever is sent, no reply is a 5xx or differs from the OpenAPI document."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.helpers import ok

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.parametrize("mode", GenerationMode, ids=lambda mode: mode.value)
def test_replies_match_the_document(request, server, http, new_queue, mode):
    queue = new_queue(60, stopping="never")
    queue.label(8)
    operations = [
        found.ok()
        for found in schemathesis.openapi.from_dict(ok(http.get("/openapi.json"))).get_all_operations()
    ]
    real = {"queue": queue.name, "name": queue.spec["dataset"], "item": "3"}
    real_fields = {
        "item": "3",
        "label": "a",
        "annotator": "a1",
        "dataset": queue.spec["dataset"],
        "queue": queue.name,
    }
    succeeded = set()

    @settings(
        max_examples=request.config.getoption("api_examples"),
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    @given(st.data())
    def exercise(operation, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        # Made-up names would only ever meet a 404, and made-up waits would take hours.
        if case.method != "PUT" and data.draw(st.integers(0, 4)) < 4:
            case.path_parameters = {
                name: real.get(name, value) for name, value in case.path_parameters.items()
            }
        if isinstance(case.body, dict) and not data.draw(st.booleans()):
            case.body = {name: real_fields.get(name, value) for name, value in case.body.items()}
        case.query = (case.query or {}) | {"wait": 0}
        case.query |= {"seconds": 0} if case.path.endswith("/events") else {}
        reply = case.call(server.url, headers={"Authorization": http.headers["authorization"]}, timeout=120)
        case.validate_response(reply, checks=CHECKS)
        if reply.status_code < 300:
            succeeded.add(operation.label)

    for operation in sorted(operations, key=lambda operation: operation.method.upper() == "DELETE"):
        if mode is GenerationMode.POSITIVE or operation.body or operation.path_parameters:
            exercise(operation)
    assert len(succeeded) > (len(operations) / 2 if mode is GenerationMode.POSITIVE else 0)
