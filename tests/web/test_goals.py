"""Each goal from New queue to its stop, in its own figures."""

import re

from playwright.sync_api import expect

from tests.helpers import as_csv, blobs, ok, problem, unique_name
from tests.web.states import PRICES, search
from tests.web.steps import button, choose_file, figure, in_dialog, invitation, shown_item


def value(page, name):
    return figure(page, name).locator("strong")


def test_a_search_is_made_with_all_that_annotators_and_machines_add(visit, http):
    name, (features, truth) = unique_name(), blobs(40)
    head, *rows = as_csv(features).decode().splitlines()
    table = [f"{head},guess,sure", *(f"{row},{label},0.9" for row, label in zip(rows, truth, strict=True))]
    page = visit("/new")
    page.get_by_role("radio", name="A model For new data").press("ArrowLeft")
    choose_file(page, f"{name}.csv", "\n".join(table).encode())
    page.get_by_label("Does a column hold a machine's answers?").select_option("guess")
    page.get_by_label("Does one hold its confidence?").select_option("sure")
    expect(page.get_by_text("4 of 6 columns learned from")).to_be_visible()
    expect(page.get_by_text("2 classes, 2 of them from the file")).to_be_visible()
    page.get_by_text("Instructions and class descriptions").press("Enter")
    page.get_by_role("textbox", name="Instructions").fill("Find the <b>s.\nSkip the rest.")
    page.get_by_label("What belongs in b").fill("The second kind")
    page.get_by_label("The class to find").select_option("b")
    page.get_by_role("combobox", name="Stop").select_option("recall")
    page.get_by_label("Share that must be found").fill("92,5")
    page.get_by_label("Double-check answers?").select_option("auto")
    page.reload()
    button(page, "Create the queue").press("Enter")
    expect(value(page, "Found")).to_have_text("0")

    settings = ok(http.get(f"/v1/queues/{name}"))["settings"]
    goal = {"kind": "find", "class": "b", "miss_cost": None, "recall": 0.925, "confidence": 0.95}
    assert (settings["goal"], settings["answers_per_item"]) == (goal, "auto")
    assert settings["instructions"] == "Find the <b>s.\nSkip the rest."
    assert settings["class_descriptions"] == {"b": "The second kind"}
    columns = ok(http.get(f"/v1/datasets/{name}"))["report"]["columns"]
    assert [column["read_as"] for column in columns[-2:]] == ["suggestion", "confidence"]


def test_a_search_shows_finds_and_no_error_and_can_go_on_to_a_certificate(visit, http):
    queue = search(http, 120, miss_cost=10)
    asked, stop = queue.label()
    finds = [at for at, item in enumerate(asked, 1) if queue.truth[int(item)] == "a"]
    assert queue.get("finds")["at"] == finds != []
    page = visit(f"/queues/{queue.name}")
    expect(page.locator(".summary")).to_contain_text("More reading would not pay")
    expect(value(page, "Found")).to_have_text(str(len(finds)))
    expect(value(page, "Expected to remain")).to_have_text(str(round(stop["remaining"]["mean"])))
    expect(value(page, "Left unread")).to_have_text(str(120 - len(asked)))
    expect(page.get_by_role("img", name=f"{len(finds)} found in {len(asked)} labels")).to_be_visible()
    assert not re.search("error|gamma|audit|null|NaN", page.inner_text("main"), re.IGNORECASE)

    button(page, "Search further").press("Enter")
    page.get_by_role("combobox", name="Stop").select_option("recall")
    page.get_by_label("Share that must be found").fill("60")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    queue.label()
    promise = "With 95% confidence, at least 60% of the items of the class “a” are found."
    expect(page.locator(".summary")).to_contain_text(promise)
    button(page, "Goal and budget").click()
    page.get_by_label("Share that must be found").fill("90")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").last).to_contain_text(f"supersedes the certificate of {queue.name}")

    annotator = visit(token=invitation(queue, "amy"))
    assert shown_item(annotator) is None
    expect(annotator.locator(".stop")).to_contain_text(promise)
    expect(value(annotator, "Found")).to_have_text(str(queue.status()["found"]))


def test_macro_f1_its_classes_and_an_audits_matrix_through_a_pause_and_a_reopening(visit, new_queue):
    goal, prices = {"kind": "model", "metric": "macro_f1"}, PRICES | {"label": 0.01}
    queue = new_queue(gamma=None, prices=prices, goal=goal, budget=12)
    problem(queue.http.get(f"{queue.path}/finds"), 409, "not_a_search")
    queue.label()
    ok(queue.http.post(f"{queue.path}/audit", json={"labels": 10}))
    queue.label()
    page = visit(f"/queues/{queue.name}")

    def agrees(title, source):
        status = queue.status()
        loss, recall = status["expected_error"]["mean"], status["per_class"][1]["recall"]["mean"]
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        expect(value(page, f"{source} macro-F1")).to_have_text(percent(1 - loss))
        expect(page.get_by_role("img", name=f"The macro-F1 loss is {percent(loss)} now")).to_be_visible()
        expect(
            page.get_by_text(f"You are here: {loss * 1_000 + status['spent']['money']:.2f}")
        ).to_be_visible()
        expect(value(page, "Labels")).to_have_text(str(status["labels"]))
        row = page.get_by_role("group", name="Figures by class").get_by_role("row").nth(2)
        expect(row.get_by_role("cell").nth(2)).to_have_text(re.compile(f"^{percent(recall)}"))

    agrees("The budget is spent", "Audited")
    confusion = queue.get("audit")["confusion"]
    counts = [str(confusion.get(answer, {}).get(guess, 0)) for answer in "ab" for guess in "ab"]
    expect(page.locator(".matrix tbody td")).to_have_text(counts)

    button(page, "Exclude a1").press("Enter")
    in_dialog(page, "Exclude").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(f"supersedes the audit of {queue.name}")
    page.keyboard.press("Escape")
    queue.change(budget=None)
    queue.label(2)
    agrees("Keep labelling", "Expected")
    expect(page.get_by_text("Superseded on")).to_be_visible()
    expect(page.locator(".matrix")).to_have_count(0)
    button(page, "Pause").press("Enter")
    agrees("Labelling is paused", "Expected")
    expect(button(page, "Download the labels")).to_have_count(0)
    button(page, "Resume").press("Enter")
    agrees("Keep labelling", "Expected")


def percent(share):
    return f"{round(100 * share, 1):g}%"
