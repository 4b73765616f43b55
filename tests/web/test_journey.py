"""From a file to the labels, and the demo."""

import csv
import io

from playwright.sync_api import expect

from tests.helpers import as_csv, blobs, ok, unique_name
from tests.servers import serving
from tests.web.browser import PHONE
from tests.web.steps import button, choose_file, downloaded, press, shown_item

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_upload_invite_label_to_the_stop_and_download_without_a_mouse(visit, http):
    (features, truth), name = blobs(200), unique_name()
    admin = visit()
    admin.get_by_role("link", name="New queue").press("Enter")
    choose_file(admin, f"{name}.csv", as_csv(features))
    expect(admin.get_by_text("200 rows · 4 of 4 columns learned from")).to_be_visible()
    admin.get_by_label("One on each line").fill("a, b, A")
    for label, price in {
        "A label costs": "1",
        "A mistake costs": "0.1",
        "Predictions expected": "1000",
    }.items():
        admin.get_by_role("textbox", name=label).fill(price)
    expect(admin.get_by_text("saves 1, the price of 1 label.")).to_be_visible()
    assert "gamma" not in admin.inner_text("body").lower()
    admin.keyboard.press("Enter")

    button(admin, "Invite").press("Enter")
    admin.keyboard.type("a1\n")
    link = admin.get_by_label("Send this to a1").input_value()
    admin.keyboard.press("Escape")

    annotator, given = visit(token=link.partition("#token=")[2], device=PHONE), {}
    while (item := shown_item(annotator)) is not None:
        given[item] = truth[int(item)]
        press(annotator, {"a": "1", "b": "2"}[given[item]])
    expect(annotator.get_by_role("heading", name="More labels would not pay")).to_be_visible()
    expect(annotator.get_by_text("Your answers are stored, and you can close this page")).to_be_visible()
    assert "token" not in annotator.url

    status = ok(http.get(f"/v1/queues/{name}"))
    assert (status["classes"], status["gamma"], status["labels"]) == (["a", "b"], 0.01, len(given))
    expect(admin.locator(".figure", has_text="Spent")).to_contain_text(f"{len(given)}.00")
    rows = list(csv.DictReader(io.StringIO(downloaded(admin, "Download the labels").decode("utf-8-sig"))))
    assert len(rows) == 200
    assert {row["id"]: row["label"] for row in rows if row["source"] == "human"} == given != {}


def test_an_ambiguous_file_is_settled_and_given_an_accuracy_goal(visit, http):
    name = unique_name()
    rows = [f"1.{100 + row};{row % 7};{['yes', 'no', '', ''][row % 4]}" for row in range(40)]
    page = visit("/new")
    page.get_by_text("Drop a file here").wait_for()
    page.evaluate(DROP, [f"{name}.csv", "\n".join(["amount;size;label", *rows])])
    expect(page.locator(".notice.bad")).to_contain_text("amount")
    button(page, "Decimal comma").click()
    expect(page.get_by_text("would learn from the column “label”")).to_be_visible()
    page.get_by_label("Does a column already hold").select_option("label")
    expect(page.get_by_text("2 classes, 2 of them from the file")).to_be_visible()
    page.get_by_label("Every item labelled").check()
    page.get_by_label("Labels that must be right").fill("97.1")
    button(page, "Create the queue").click()
    expect(page.locator(".figure", has_text="Accuracy goal")).to_contain_text("97.1%")

    status = ok(http.get(f"/v1/queues/{name}"))
    assert status["settings"]["goal"] == {"kind": "dataset", "max_error": 0.029, "confidence": 0.95}
    assert (status["imported"], status["classes"]) == (20, ["no", "yes"])
    assert [d["name"] for d in ok(http.get("/v1/datasets"))["datasets"] if name in d["name"]] == [name]


def test_a_mostly_blank_column_is_offered_as_known_labels(visit):
    rows = [f"{row * row}.5,{['Sport', 'News', '', '', ''][row % 5]}" for row in range(40)]
    page = visit("/new")
    page.get_by_text("Drop a file here").wait_for()
    page.evaluate(DROP, [f"{unique_name()}.csv", "\n".join(["size,Topic", *rows])])
    button(page, "Use them as known labels").click()
    expect(page.get_by_text("2 classes, 2 of them from the file")).to_be_visible()


def test_the_demo_shows_digits_and_plays_to_its_stop(visit, tmp_path):
    with serving(tmp_path) as server, server.client() as http:
        ok(http.put("/v1/datasets/demo", files={"file": ("own.csv", as_csv(blobs(20)[0]))}))
    with serving(tmp_path, "--demo") as server, server.client() as http:
        columns = ok(http.get("/v1/datasets/demo-2"))["report"]["columns"]
        assert [column["learned"] for column in columns if column["name"] == "known_digit"] == [False]
        # Dearer labels bring the stop forward.
        ok(http.patch("/v1/queues/demo", json={"prices": {"label": 10, "error": 0.2, "predictions": 5_000}}))

        page = visit("/queues/demo/label", at=server)
        expect(page.locator(".stage canvas")).to_be_visible()
        expect(page.get_by_text("known_digit")).to_have_count(0)
        page.get_by_role("link", name="demo").click()
        button(page, "Play an annotator").click()
        expect(page.get_by_role("heading", name="More labels would not pay")).to_be_visible()
        given = ok(http.get("/v1/queues/demo/answers"))["answers"]
        assert given and all(
            answer["label"] == str(answer["item"]["fields"]["known_digit"]) for answer in given
        )

        button(page, "Start again").click()
        page.get_by_role("dialog").get_by_role("button", name="Start again").click()
        expect(page.get_by_role("heading", name="Ready to label")).to_be_visible()
        page.close()
