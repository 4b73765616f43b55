"""No slip of the hand stores a label that was not meant, and nothing gives the answer away."""

import io

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.helpers import Queue, ok, upload
from tests.web.browser import PHONE
from tests.web.steps import answers, button, choice, press, shown_item

LONG_TEXT = (
    "A first line\\n\\u0633\\u0637\\u0631 (\\u0639\\u0631\\u0628\\u064a).\\n" + "And one more line.\\n" * 80
)
MAIL = "\n".join(
    f'{{"path": "spam/{row}.eml", "subject": "s{row % 3}", "body": "{LONG_TEXT}{row}", "2023": 1, "2022": 2}}'
    for row in range(20)
).encode()


def mail_queue(http):
    options = {"id_column": "path", "text_column": "body", "features": "tfidf"}
    return Queue(http, upload(http, MAIL, "mail.jsonl", **options), None, stopping="never")


def test_a_text_reads_in_order_without_its_id_and_space_scrolls_it(visit, http):
    queue = mail_queue(http)
    page = visit(f"/queues/{queue.name}/label")
    first = shown_item(page)
    choice(page, "a").click()
    shown_item(page)
    page.keyboard.press("Space")
    shown_item(page)
    assert answers(queue) == {first: "a"}
    expect(page.locator(".stage")).not_to_have_js_property("scrollTop", 0)

    shown = page.inner_text(".stage")
    places = [shown.index(part) for part in ["subject", "A first line", "2023", "2022"]]
    assert places == sorted(places)
    assert "spam/" not in page.inner_text("body")
    expect(page.locator(".prose")).to_have_css("unicode-bidi", "plaintext")


def test_a_double_click_acts_once_however_slow(labelling):
    queue, page = labelling()
    for target in [choice(page, "a"), button(page, "Can't name"), button(page, "Skip"), button(page, "Undo")]:
        shown_item(page)
        target.hover()
        for click_count in (1, 2):
            page.mouse.down(click_count=click_count)
            page.mouse.up(click_count=click_count)
            shown_item(page)
    done = [event["kind"] for event in queue.log() if event["kind"] in ("answered", "skipped", "undone")]
    assert done == ["answered", "answered", "skipped"]


def test_undo_takes_back_the_last_action_and_says_which(labelling):
    queue, page = labelling()
    first, second, skipped = (press(page, key) for key in ["1", "1", "ArrowRight"])
    page.locator(".history button").last.press("Enter")
    expect(page.get_by_text("You answered a.")).to_be_visible()
    press(page, "2")

    press(page, "Control+z")
    assert answers(queue) == {first: "a", second: "a"}
    expect(page.get_by_text("Took back your correction. The answer is “a” again.")).to_be_visible()
    press(page, "Control+z")
    expect(page.get_by_text("Took back your skip.")).to_be_visible()
    assert press(page, "2") == skipped
    assert answers(queue) == {first: "a", second: "a", skipped: "b"}
    press(page, "Control+z")
    expect(page.get_by_text("Took back your answer “b”.")).to_be_visible()
    assert skipped not in answers(queue)


def test_buttons_and_keys_stay_put_when_the_classes_change(labelling):
    queue, page = labelling(classes=["0", "1", "unsure", "other"])
    item = press(page, "1")
    assert answers(queue) == {item: "1"}

    before = [choice(page, name).bounding_box() for name in ("0", "other")]
    ok(queue.http.post(f"{queue.path}/merges", json={"old": "unsure", "new": "other"}))
    for number in range(9):
        ok(queue.http.post(f"{queue.path}/classes", json={"name": f"new {number}"}))
    expect(choice(page, "new 8")).to_be_visible()
    assert [choice(page, name).bounding_box() for name in ("0", "other")] == before
    assert answers(queue) | {press(page, "3"): "other"} == answers(queue)


def test_typing_a_new_class_never_answers_with_an_old_one(labelling):
    queue, page = labelling(classes=["Location", "top_up"], open_classes=True)
    expected = {}
    for name in ["cat", "1990s"]:
        expected[shown_item(page)] = name
        page.keyboard.type(f"{name}\n")
        assert set(answers(queue).values()) <= set(expected.values())
        expect(page.get_by_label("Name", exact=True)).to_have_value(name)
        page.keyboard.press("Enter")
        expect(page.locator(".total")).to_have_text(str(len(expected)))
    expected[shown_item(page)] = "top_up"
    page.keyboard.type("topup\n")

    # The class is added only after its dialog was cancelled.
    held = []
    shown_item(page)
    page.route("**/classes", lambda route: held.append(route))
    page.keyboard.press("+")
    with page.expect_request("**/classes"):
        page.keyboard.type("late\n")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    held[0].continue_()
    expect(choice(page, "late")).to_be_visible()
    shown_item(page)
    assert answers(queue) == expected


@pytest.mark.parametrize("classes", ["ab", "abcdefghijk"])
def test_digits_that_turn_out_to_begin_a_word_answer_nothing(labelling, classes):
    queue, page = labelling(classes=list(classes))
    item = shown_item(page)
    for key in "1990s":
        page.keyboard.press(key, delay=60)
    expect(page.get_by_label("Find a class")).to_have_value("1990s")
    assert (shown_item(page), answers(queue)) == (item, {})
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name", exact=True)).to_have_value("1990s")
    page.keyboard.press("Enter")
    expect(page.locator(".total")).to_have_text("1")
    assert (answers(queue), queue.status()["spent"]["labels"]) == ({item: "1990s"}, 1)


def test_a_phone_shows_who_labels_a_correction_and_the_classes_when_turned(visit, http):
    np.save(vectors := io.BytesIO(), np.random.default_rng(0).normal(size=(30, 4)))
    queue = Queue(http, upload(http, vectors.getvalue(), "vectors.npy"), None, stopping="never")
    page = visit(f"/queues/{queue.name}/label", device=PHONE)
    expect(page.locator(".stage")).to_contain_text(f"Item {shown_item(page)}")
    expect(page.locator(".who")).to_be_visible()
    for _ in range(8):
        press(page, "1")
    page.locator(".history button").last.tap()
    expect(page.get_by_text("You answered a.")).to_be_in_viewport()

    page.set_viewport_size({"width": 740, "height": 340})
    page.evaluate("scrollTo(0, 0)")
    for part in [choice(page, "a"), choice(page, "b"), button(page, "Undo"), page.locator(".stage")]:
        expect(part).to_be_in_viewport(ratio=1)
