"""The dashboard, and users' text on every page."""

import csv
import io

from playwright.sync_api import expect

from tests.helpers import Queue, as_csv, blobs, ok, upload
from tests.web.browser import PHONE
from tests.web.states import PRICES
from tests.web.steps import answers, button, choose_file, overflow, press

HOSTILE = ["<img src=x onerror=alert(1)>", '"><script>alert(1)</script>', "__proto__", "W" * 200, "\u202eab"]


def test_the_figures_follow_the_queue_and_a_lower_price_reopens_it(visit, new_queue):
    queue = new_queue(gamma=None, prices=PRICES)
    page = visit()
    card = page.locator(".queue", has_text=queue.name)
    expect(card).to_contain_text("Open")
    labels = len(queue.label()[0])
    expect(card).to_contain_text("More labels would not pay")
    card.get_by_role("link").click()

    # The cost of mistakes and labels, worked out apart from the page. Its curve is drawn from a sample.
    cost = queue.status()["expected_error"]["mean"] * 1_000 + 2 * labels
    here = page.get_by_text("You are here: ").text_content().split()[-1]
    assert abs(float(here) - cost) < 0.05 * cost
    expect(page.get_by_text("Expected minimum: ")).to_be_visible()
    expect(page.get_by_role("row", name="a1").get_by_role("cell").nth(1)).to_have_text(str(labels))

    page.get_by_role("slider").press("Home")
    expect(page.locator(".what-if")).to_contain_text("What if a label cost 0.02?More labels would pay again")
    assert queue.status()["status"] == "stopped"
    button(page, "Use this price").click()
    expect(page.get_by_role("heading", name="Keep labelling")).to_be_visible()
    assert queue.status()["settings"]["prices"] == PRICES | {"label": 0.02}


def test_review_rename_add_items_pause_and_delete(visit, http):
    features, truth = blobs(spread=0.1)
    queue = Queue(http, upload(http, as_csv(features)), truth, stopping="never", sampling="random")
    _, query = queue.label(30)
    slip = query["item"]["id"]
    ok(queue.answer(query, label={"a": "b", "b": "a"}[truth[int(slip)]], next=False))
    page = visit(f"/queues/{queue.name}")

    button(page, "Find doubtful labels").click()
    button(page, "Change").click()
    expect(page.get_by_text("Changed to")).to_be_visible()
    assert answers(queue)[slip] == truth[int(slip)]

    button(page, "Rename or merge").click()
    page.get_by_label("New name").fill("first")
    button(page, "Save").click()
    expect(page.locator(".bars")).to_contain_text("first")

    button(page, "Add items").click()
    more = {"name": "more.csv", "mimeType": "text/csv", "buffer": as_csv(blobs(5, seed=1)[0])}
    page.get_by_label("A file like the first").set_input_files(more)
    page.get_by_role("dialog").get_by_role("button", name="Add").press("Enter")
    expect(page.get_by_text("305 rows")).to_be_visible()

    button(page, "Pause").click()
    expect(page.get_by_role("heading", name="Labelling is paused")).to_be_visible()

    button(page, "Delete this queue").click()
    page.keyboard.type(f"{queue.name}\n")
    expect(page.get_by_role("link", name="New queue")).to_be_visible()
    assert http.get(queue.path).status_code == 404


def test_a_viewer_can_only_look(visit, new_queue, http):
    queue = new_queue()
    queue.label(3)
    page = visit(
        token=ok(http.post("/v1/tokens", json={"role": "viewer", "name": "v", "queue": queue.name}))["token"]
    )
    expect(page.get_by_role("row", name="a1")).to_be_visible()
    offered = {name.strip() for name in page.get_by_role("button").all_text_contents()}
    assert offered == {"Sign out", "Find doubtful labels", "CSV", "Excel", "Parquet", "JSON Lines", "Model"}
    page.goto(f"{page.url}/label")
    expect(page.get_by_text("This page is not open to you")).to_be_visible()


def test_hostile_text_stays_text_and_fits_a_phone(visit, http):
    table = io.StringIO()
    csv.writer(table).writerows([[*HOSTILE, "x"], *([*HOSTILE, row * 37 % 61 / 8] for row in range(60))])
    content = table.getvalue().encode()
    queue = Queue(http, upload(http, content, header_row=1), HOSTILE * 12, classes=HOSTILE, stopping="never")
    for annotator in HOSTILE:
        queue.label(2, annotator)

    def check(page, *places):
        for place in places:
            for text in HOSTILE[:4]:
                expect(page.locator(place)).to_contain_text(text)
        expect(page.locator("main img, main script")).to_have_count(0)
        assert overflow(page) == 0

    page = visit(f"/queues/{queue.name}/label", device=PHONE)
    for key in "1234":
        press(page, key)
    check(page, ".stage", ".picker", ".history")
    page.get_by_role("link", name=queue.name).click()
    button(page, "Find doubtful labels").click()
    expect(page.locator(".suspects")).to_contain_text(HOSTILE[0])
    check(page, ".bars", "[aria-label=Annotators]", "[aria-label='Figures by class']")
    page.goto(page.url.partition("#")[0] + "#/new")
    choose_file(page, f"{HOSTILE[0]}.csv", content)
    button(page, "Column names are in row 1").click()
    check(page, "table")
