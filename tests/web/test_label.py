"""The label page: its keys, and what happens when things go wrong."""

from playwright.sync_api import expect

from tests.helpers import Queue, as_csv, blobs, ok, upload
from tests.web.steps import answers, button, press, shown_item, zip_of_images


def test_answer_skip_cannot_name_undo_correct_and_add_a_class(labelling):
    queue, page = labelling()
    first, skipped, junk, slip = (press(page, key) for key in ["1", "ArrowRight", "?", "1"])
    assert answers(queue) == {first: "a", junk: None, slip: "a"}
    assert [event["item"] for event in queue.log() if event["kind"] == "skipped"] == [skipped]

    held = press(page, "ArrowLeft")
    assert slip not in answers(queue)
    assert (press(page, "2"), shown_item(page)) == (slip, held)

    page.locator(".history button").last.press("Enter")
    expect(page.get_by_text("You answered a.")).to_be_visible()
    assert (press(page, "2"), shown_item(page)) == (first, held)

    page.keyboard.press("+")
    page.keyboard.type(" B \n")
    expect(page.get_by_text("There is already a class named “b”.")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("c 1")
    page.keyboard.press("Enter")
    expect(page.locator(".total")).to_have_text("4")
    assert answers(queue) == {first: "b", junk: None, slip: "b", held: "c 1"}


def test_search_among_many_classes(visit, http):
    classes = ["card_payment", "Café card", "top_up", *(f"class {number}" for number in range(74))]
    queue = Queue(http, upload(http, as_csv(blobs()[0])), None, classes=classes, stopping="never")
    page, expected = visit(f"/queues/{queue.name}/label"), {}
    for typed, label in {
        "pay card": "card_payment",
        "CAFE": "Café card",
        "class 7": "class 7",
        "3": "top_up",
    }.items():
        expected[shown_item(page)] = label
        page.keyboard.type(f"{typed}\n")
    shown_item(page)
    page.keyboard.type("class 7")
    page.keyboard.press("ArrowDown")
    expected[press(page, "Enter")] = "class 70"
    assert answers(queue) == expected


def test_a_held_key_answers_once(labelling):
    queue, page = labelling()
    for _ in range(3):
        shown_item(page)
        page.keyboard.down("1")
    shown_item(page)
    assert len(answers(queue)) == 1


def test_a_dropped_connection_loses_no_answer_and_doubles_none(labelling):
    queue, page = labelling()
    first = shown_item(page)
    page.context.set_offline(True)
    page.keyboard.press("1")
    expect(page.get_by_text("Your answer is safe in this browser")).to_be_visible()
    page.keyboard.press("2")
    page.context.set_offline(False)
    second = shown_item(page)

    # The answer arrives, and its reply is lost.
    lost = []
    page.route("**/answers?wait=*", lambda route: (lost.append(route.fetch().status), route.abort()), times=1)
    page.reload()
    press(page, "2")
    assert lost == [201]
    assert answers(queue) == {first: "a", second: "b"}
    assert sum(event["kind"] == "answered" for event in queue.log()) == 2
    expect(page.locator("#trouble")).to_be_empty()


def close_with_an_unsent_answer(page):
    """Gives the item that was answered, and a new tab."""
    item, context = shown_item(page), page.context
    context.set_offline(True)
    page.keyboard.press("2")
    expect(page.get_by_text("Your answer is safe in this browser")).to_be_visible()
    page.close()
    context.set_offline(False)
    return item, context.new_page()


def test_an_unsent_answer_outlives_its_tab(labelling):
    queue, page = labelling()
    item, later = close_with_an_unsent_answer(page)
    assert answers(queue) == {}
    later.goto(page.url)
    assert shown_item(later) != item
    assert answers(queue) == {item: "b"}


def test_an_unsent_answer_never_goes_to_another_queue_of_the_same_name(labelling, http):
    queue, page = labelling()
    _, later = close_with_an_unsent_answer(page)
    http.delete(queue.path).raise_for_status()
    ok(http.put(queue.path, json=queue.spec | {"dataset": upload(http, as_csv(blobs(seed=1)[0]))}))
    later.goto(page.url)
    expect(later.get_by_text("An earlier answer was not stored.")).to_be_visible()
    assert answers(queue) == {}


def test_an_answer_that_somebody_else_gave_first_is_reported(labelling):
    queue, page = labelling(lease_seconds=0.001)
    item = shown_item(page)
    ok(queue.answer({"item": {"id": item}, "revision": 0}, label="a", next=False))
    press(page, "2")
    expect(page.get_by_text("That answer was not stored. Somebody else")).to_be_visible()
    assert answers(queue) == {item: "a"}


def test_the_stop_screen_leads_on(labelling):
    _, page = labelling(budget=1)
    press(page, "1")
    expect(page.get_by_role("heading", name="The budget is spent")).to_be_visible()
    button(page, "Raise the budget").click()
    page.get_by_label("Budget, in labels").fill("")
    page.keyboard.press("Enter")
    expect(page.locator(".stage")).to_be_visible()


def test_an_annotator_sees_the_picture_and_nothing_that_hints_at_its_class(visit, http):
    queue = Queue(
        http, upload(http, zip_of_images(6), "images.zip", features="classic"), None, stopping="never"
    )
    invited = ok(http.post("/v1/tokens", json={"role": "annotator", "name": "a1", "queue": queue.name}))
    page = visit(token=invited["token"])
    press(page, "1")
    expect(page.locator(".stage img")).to_have_js_property("naturalWidth", 64)
    expect(page.locator(".history img")).to_have_js_property("naturalWidth", 64)
    assert "secret" not in page.inner_text("body")
    expect(button(page, "New class")).to_have_count(0)

    http.delete(f"/v1/tokens/{invited['id']}").raise_for_status()
    page.keyboard.press("1")
    expect(page.get_by_text("unknown, or has been revoked")).to_be_visible()
    page.get_by_label("paste the link or token").fill(http.headers["authorization"].split()[1])
    page.keyboard.press("Enter")
    expect(page.get_by_text("Labelling as admin")).to_be_visible()
