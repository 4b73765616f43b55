"""Several people on an item: their figures, their disagreements, and what they are told."""

from playwright.sync_api import expect

from tests.helpers import ok
from tests.web.browser import PHONE
from tests.web.states import disputed
from tests.web.steps import answers, button, figure, in_dialog, invitation, shown_item


def test_an_admin_settles_prices_and_excludes_by_keyboard(visit, http):
    queue, wrong = disputed(http, 4, budget=30, annotators={"bob": {"price": 0.05}})
    page = visit(f"/queues/{queue.name}")
    expect(figure(page, "Labels")).to_contain_text("412 paid for of a budget of 30")
    expect(figure(page, "Spent")).to_contain_text("0.28at each annotator's price")
    bob = page.get_by_role("row", name="bob").get_by_role("cell")
    expect(bob).to_contain_text(["bob", "4", "%", "0.05", "0.20"])
    expect(page.get_by_text("People disagree on 2 items.")).to_be_visible()

    first = queue.get("disagreements")["items"][0]
    item, overruled = first["item"]["id"], {"a": "b", "b": "a"}[first["label"]]
    assert item in wrong
    button(page.locator(".suspects"), overruled).press("Enter")
    expect(page.get_by_text("People disagree on 1 item.")).to_be_visible()
    assert (answers(queue)[item], queue.status()["spent"]["labels"]) == (overruled, 12)
    page.keyboard.press("Enter")
    expect(page.get_by_text("People disagree on 2 items.")).to_be_visible()
    assert answers(queue)[item] == first["label"]

    button(page, "Edit amy").press("Enter")
    for key in [*"0,02", "Tab", "Space", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("row", name="amy")).to_contain_text("Trusted")
    button(page, "Exclude cy").press("Enter")
    in_dialog(page, "Exclude").press("Enter")
    expect(page.get_by_role("row", name="cy Excluded")).to_be_visible()
    expect(page.get_by_text("There is none to settle.")).to_be_visible()
    listed = queue.status()["settings"]["annotators"]
    assert (listed["amy"]["price"], listed["bob"]["price"], listed["cy"]["excluded"]) == (0.02, 0.05, True)

    excluded = visit(token=invitation(queue, "cy"))
    expect(excluded.get_by_role("heading", name="Thank you for your work")).to_be_visible()
    assert "pay" not in excluded.inner_text("main")
    page.bring_to_front()
    button(page, "Include cy").press("Enter")
    expect(excluded.locator(".stage")).to_be_visible()


def test_disagreements_and_an_audit_keep_up_with_each_answer(visit, http):
    queue, _ = disputed(http, 2, budget=9)
    page = visit(f"/queues/{queue.name}")
    rows = page.locator(".suspects > li")
    expect(rows).to_have_count(1)
    for name, label in [("amy", "a"), ("bob", "a"), ("cy", "b")]:
        ok(queue.answer(queue.next(name), name, label=label, next=False))
    expect(rows).to_have_count(2)
    sure = [f"{round(100 * each['confidence'], 1):g}% sure" for each in queue.get("disagreements")["items"]]
    for text in sure:
        expect(page.locator(".suspects")).to_contain_text(text)
    button(rows.last, "b").click()
    expect(rows.last).to_contain_text("Counted as bSettled as b")
    button(rows.first, "a").click()  # With labels of both classes there is a forecast.
    expect(page.get_by_text("There is none to settle.")).to_be_visible()

    ok(http.post(f"{queue.path}/audit", json={"labels": 4}))
    expect(figure(page, "Labels to go")).to_have_text("Labels to go12with 4 items left to audit")
    ok(queue.answer(queue.next("amy"), "amy", next=False))
    expect(figure(page, "Labels to go")).to_have_text("Labels to go11with 4 items left to audit")
    expect(page.locator(".summary")).to_contain_text("0 of 4 random items have all their answers.")


def test_instructions_can_be_read_during_a_wait_and_follow_an_edit(visit, new_queue):
    queue = new_queue(answers_per_item=2, budget=2, instructions="Be <b>exact</b>.\nThen rest.")
    page = visit(token=invitation(queue, "amy"), device=PHONE)
    item = shown_item(page)
    expect(page.locator(".caption")).to_have_text("Be <b>exact</b>.")
    page.keyboard.press("F1")
    page.keyboard.press("1")
    expect(page.get_by_role("dialog")).to_contain_text("Then rest.")
    page.keyboard.press("Escape")
    page.keyboard.press("2")
    expect(page.get_by_role("heading", name="The rest needs other people")).to_be_visible()
    assert answers(queue) == {item: "b"}

    admin = visit(f"/queues/{queue.name}")
    button(admin, "Instructions").press("Enter")
    admin.get_by_label("What belongs in a").fill("The first kind")
    with admin.expect_response(lambda reply: reply.request.method == "PATCH"):
        in_dialog(admin, "Save").press("Enter")
    ok(queue.http.post(f"{queue.path}/merges", json={"old": "a", "new": "first"}))
    expect(page.locator(".choice", has_text="first")).to_have_attribute("title", "The first kind")
    page.bring_to_front()
    button(page, "Instructions").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Then rest.firstThe first kind")
