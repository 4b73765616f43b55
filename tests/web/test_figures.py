"""The dashboard agrees with itself, and changes nothing that it has not asked about."""

import csv
import io
import re

from playwright.sync_api import expect

from tests.helpers import Queue, as_csv, blobs, ok, upload
from tests.web.states import PRICES
from tests.web.steps import answers, button, downloaded, figure, in_dialog, invitation


def test_a_certificate_is_shown_as_it_is_and_superseded_only_when_told(visit, http):
    features, truth = blobs(120, spread=0.1)
    dataset, goal = (
        upload(http, as_csv(features)),
        {"kind": "dataset", "max_error": 0.3, "confidence": 0.9996},
    )
    queue = Queue(http, dataset, truth, gamma=None, goal=goal, budget=110, sampling="random")
    queue.label(annotator="admin")
    page = visit(f"/queues/{queue.name}")
    expect(page.locator(".summary")).to_contain_text("With 99.96% confidence, at most 30%")
    assert "Expected error" not in page.inner_text(".summary")
    expect(figure(page, "Labels")).to_contain_text("budget of 110")
    page.get_by_label("Include the data set's own columns").check()
    rows = list(csv.DictReader(io.StringIO(downloaded(page, "Download the labels").decode("utf-8-sig"))))
    assert "x0" in rows[0]
    left = sum(row["source"] == "model" for row in rows)
    expect(figure(page, "Left to the model").locator("strong")).to_have_text(str(left))

    def decline():
        expect(page.get_by_role("dialog").last).to_contain_text(f"the certificate of {queue.name}")
        in_dialog(page, "Cancel").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert queue.get("certificate")["number"] == 1

    button(page, "Add").click()
    page.keyboard.type("c\n")
    decline()
    page.get_by_role("link", name="Label", exact=True).click()
    page.locator(".stop").wait_for()
    page.keyboard.press("Control+z")
    decline()

    other = Queue(http, dataset, truth, sampling="random")
    page.goto(page.url.replace(f"{queue.name}/label", other.name))
    button(page, "Add items").click()
    more = {"name": "more.csv", "mimeType": "text/csv", "buffer": as_csv(blobs(5, seed=1)[0])}
    page.get_by_label("A file like the first").set_input_files(more)
    in_dialog(page, "Add").press("Enter")
    expect(page.get_by_role("dialog").last).to_contain_text(f"the certificate of {queue.name}")
    in_dialog(page, "Go ahead").click()
    expect(page.get_by_text("125 rows")).to_be_visible()


def test_money_and_an_audit_agree_with_the_charts(visit, new_queue):
    queue = new_queue(gamma=None, prices=PRICES | {"label": 0.01}, budget=12, sampling="random")
    queue.label()
    queue.change(prices=PRICES)
    ok(queue.http.post(f"{queue.path}/audit", json={"labels": 10}))
    page = visit(f"/queues/{queue.name}")
    expect(page.locator(".summary")).to_contain_text("0 of 10 random items have an answer")
    expect(page.get_by_role("img", name="Total cost")).to_have_accessible_name(re.compile("at 22 labels"))
    queue.label()
    status = queue.status()
    error, spent = status["expected_error"]["mean"], status["spent"]["money"]
    expect(page.get_by_text(f"You are here: {error * 1_000 + spent:.2f}")).to_be_visible()
    shown = figure(page, "Audited error").locator("strong").inner_text()
    expect(page.get_by_role("img", name=f"The error is {shown} now")).to_be_visible()

    button(page, "Prices and budget").click()
    page.get_by_label("Budget, in labels").fill("1,000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").last).to_contain_text("took 10 labels, or 20.00")
    in_dialog(page, "Go ahead").click()
    expect(figure(page, "Labels")).to_contain_text("budget of 1,000")


def test_dialogs_read_a_decimal_comma_and_keep_what_others_did(visit, new_queue):
    queue = new_queue(gamma=None, prices=PRICES, sampling="random")
    invitation(queue, "Amy")
    page = visit(f"/queues/{queue.name}")
    expect(button(page, "Pause")).to_have_text("Pause")
    button(page, "Prices and budget").click()
    queue.change(budget=50, prices=PRICES | {"error": 0.5})
    page.get_by_label("A label costs").fill("")
    page.keyboard.type("0,10\n")
    expect(page.get_by_role("dialog")).to_have_count(0)
    settings = queue.status()["settings"]
    assert (settings["budget"], settings["prices"]) == (50, PRICES | {"label": 0.1, "error": 0.5})

    button(page, "Invite").click()
    page.keyboard.type("amy\n")
    expect(page.get_by_text("“Amy” has a link to this queue already")).to_be_visible()


def test_review_follows_a_rename_and_can_be_undone(visit, http):
    features, truth = blobs(spread=0.1)
    queue = Queue(http, upload(http, as_csv(features)), truth, stopping="never", sampling="random")
    _, query = queue.label(30)
    slip = query["item"]["id"]
    right, wrong = truth[int(slip)], {"a": "b", "b": "a"}[truth[int(slip)]]
    ok(queue.answer(query, label=wrong, next=False))
    page = visit(f"/queues/{queue.name}")
    button(page, "Find doubtful labels").click()
    expect(page.locator(".suspects")).to_contain_text("x0: ")

    ok(http.post(f"{queue.path}/merges", json={"old": right, "new": "renamed"}))
    expect(page.locator(".suspects")).to_contain_text("may be renamed")
    button(page, "Change").press("Enter")
    button(page, "Undo").wait_for()
    assert answers(queue)[slip] == "renamed"
    page.keyboard.press("Enter")
    button(page, "Change").wait_for()
    assert answers(queue)[slip] == wrong
