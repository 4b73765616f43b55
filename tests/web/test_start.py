"""New queue and data sets: every refusal has plain words and a way on."""

import os
import re

from playwright.sync_api import expect

from tests.helpers import Queue, ok, unique_name, upload
from tests.web.steps import button

API_WORDS = re.compile(r"[a-z]_[a-z]|\w=\w|Input should")


def table(header, row, rows=40):
    return "\n".join([header, *map(row, range(rows))]).encode()


def choose_again(page, file):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose the file again").press("Enter")
    chooser.value.set_files(file)


def test_a_refused_file_is_mended_and_each_choice_can_be_undone(visit, tmp_path):
    path = tmp_path / f"{unique_name()}.csv"
    path.write_bytes(
        table("unit price,size", lambda row: f"{row * row if row != 7 else 'ask'},{row % 3}", 400)
    )
    page = visit("/new")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Drop a file here").click()
    chooser.value.set_files(path)
    refusal = page.locator(".notice.bad")
    expect(button(page, "Read unit price as categories")).to_be_visible()
    assert not API_WORDS.search(refusal.inner_text())

    path.write_bytes(path.read_bytes().replace(b"ask", b"49"))
    os.utime(path, (0, 1_000_000))
    button(page, "Read the file again").click()
    expect(refusal).to_contain_text("The file has changed")
    choose_again(page, path)

    page.get_by_label("Use size as").select_option("Item id")
    expect(refusal).to_contain_text("Ids must differ")
    page.get_by_label("Use size as").select_option("Automatic")
    page.get_by_label("Header row").fill("first")
    page.keyboard.press("Enter")
    expect(refusal).to_contain_text("Header row: write a whole number.")


def test_the_form_outlives_a_reload_and_opens_no_old_queue(visit, http):
    def row(at):
        return (
            f"{at * at},{['yes', 'no', 'oops', ''][at % 4]},a note on day {at} that runs to quite a few words"
        )

    content, options = table("size,label,notes", row), {"label_column": "label", "features": "tfidf"}
    dataset = upload(http, content, **options)
    page = visit("/new")
    page.get_by_role("button", name=f"{dataset} 40 rows").click()
    button(page, "Remove oops").click()
    page.get_by_text("Reading options").click()
    page.get_by_label("Features").select_option("tfidf")
    button(page, "Read the file again").click()
    choose_again(page, {"name": f"{dataset}.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.get_by_text("2 classes, 2 of them from the file")).to_be_visible()

    page.get_by_label("Every item labelled").check()
    page.get_by_label("Labels that must be right").fill("99,5")
    page.get_by_label("Letters, digits").fill(dataset)
    page.reload()
    button(page, "Create the queue").click()
    expect(page.locator(".notice.bad")).to_contain_text("allows no mistake among 40 items")
    button(page, "Ask for 97.5%").click()
    goal = {"kind": "dataset", "max_error": 0.025, "confidence": 0.95}
    ok(
        http.put(
            f"/v1/queues/{dataset}", json={"dataset": f"{dataset}-2", "classes": ["no", "yes"], "goal": goal}
        )
    )
    page.keyboard.press("Enter")
    expect(page.get_by_text("A queue has that name already")).to_be_visible()


def test_added_items_are_settled_by_a_button(visit, http):
    dates = table("day,size", lambda row: f"2024-01-{row % 28 + 1:02},{row * row}")
    page = visit(f"/queues/{Queue(http, upload(http, dates), None).name}")
    # The panels above it are still loading, and can move it from under a click.
    button(page, "Add items").press("Enter")
    more = {"name": "more.csv", "mimeType": "text/csv", "buffer": b"day,size\n01/02/2024,3\n03/04/2024,5"}
    page.get_by_label("A file like the first").set_input_files(more)
    page.get_by_role("dialog").get_by_role("button", name="Add").press("Enter")
    button(page, "Day first").click()
    expect(page.get_by_text("42 rows")).to_be_visible()


def test_a_slow_upload_says_why_and_a_failed_one_can_be_deleted(visit, http):
    name = upload(http, table("size", lambda row: str(row * row)))
    page = visit()
    # Only a large file fails after its upload, and only a first model takes long, so both are played.
    failed = {"name": name, "state": "failed", "error": {"code": "x", "detail": "Set decimal=comma."}}
    slow = {"name": "slow", "state": "preparing"}
    page.route("**/v1/datasets", lambda route: route.fulfill(json={"datasets": [failed, slow]}))
    page.get_by_role("link", name="Data sets").click()
    expect(page.get_by_text("Could not be read. Choose “Decimal comma”.")).to_be_visible()
    expect(page.get_by_text("also download a model")).to_be_visible()
    button(page, f"Delete {name}").click()
    button(page, "Delete").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert http.get(f"/v1/datasets/{name}").status_code == 404
