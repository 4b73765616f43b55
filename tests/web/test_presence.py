"""Who is at the page, whether they still are, and what they are told while they wait."""

from playwright.sync_api import expect

from tests.servers import run
from tests.stores import eventually
from tests.web.steps import answers, button, invitation, press, shown_item


def test_people_who_share_a_browser_keep_their_names_and_all_their_queues(visit, new_queue, server):
    one, two = new_queue(stopping="never"), new_queue(stopping="never")
    page = visit(token=invitation(one, "Amy"))
    for queue, name in [(two, "Amy"), (one, "Bob")]:
        shown_item(page)
        page.goto(f"{server.url}/#token={invitation(queue, name)}")
        expect(page.locator("#bar")).to_contain_text(f"{queue.name}Label{name}")

    later = page.context.new_page()
    later.goto(server.url)
    button(later, f"Amy: label {one.name}").press("Enter")
    press(later, "1")
    later.goto(f"{server.url}/#/queues/{two.name}/label")
    expect(later.locator("#bar")).to_contain_text(two.name)
    press(later, "1")
    assert [each.get("answers")["answers"][0]["annotator"] for each in (one, two)] == ["Amy", "Amy"]


def test_signing_out_holds_in_every_tab_and_a_command_gives_the_way_back(visit, server):
    page = visit()
    button(page, "Sign out").wait_for()
    other = page.context.new_page()
    other.goto(server.url)
    button(other, "Sign out").wait_for()
    button(page, "Sign out").click()
    page.get_by_role("heading", name="Sign in").wait_for()
    other.reload()
    expect(other.get_by_text("stopwise link")).to_be_visible()

    other.goto(run("link", "--url", server.url, token=server.token).stdout.strip())
    expect(button(other, "Sign out")).to_be_visible()


def test_the_link_is_read_from_the_data_folder_and_never_made_up(tmp_path):
    assert "--data-dir" in run("link", "--data-dir", tmp_path).stderr
    (tmp_path / "token").write_text("sw_kept\n")
    assert run("link", "--data-dir", tmp_path).stdout == "http://127.0.0.1:8000/#token=sw_kept\n"


def test_a_wait_explains_itself_and_an_idle_or_closed_page_gives_its_item_back(visit, new_queue):
    queue = new_queue(stopping="never", budget=1)
    idle = visit(token=invitation(queue, "Amy"))
    item = shown_item(idle)
    waiting = visit(token=invitation(queue, "Bob"))
    for words in ["Others hold the last items", "You have waited", "you can close this page"]:
        expect(waiting.locator(".waiting")).to_contain_text(words)

    idle.clock.install()
    idle.clock.fast_forward("03:00")
    expect(idle.get_by_role("heading", name="Are you still there?")).to_be_visible()
    assert shown_item(waiting) == item
    waiting.goto("about:blank")
    eventually(lambda: queue.status()["leased"] == 0)
    idle.keyboard.press("Enter")
    assert shown_item(idle) == item


def test_the_page_says_truly_whether_an_answer_is_stored(visit, new_queue):
    queue = new_queue(stopping="never", budget=2)
    page = visit(token=invitation(queue, "Amy"))
    first, held = shown_item(page), []

    # The answer is stored and a reviewer corrects it, while its reply hangs and is then lost.
    page.route("**/answers?wait=*", lambda route: held.append((route, route.fetch())), times=1)
    page.keyboard.press("1")
    expect(page.get_by_text("slow to reply. Your answer is safe in this browser")).to_be_visible()
    queue.answer({"item": {"id": first}, "revision": 1}, label="b", next=False).raise_for_status()
    held[0][0].abort()
    second = shown_item(page)
    assert "not stored" not in page.inner_text("body")

    queue.post("releases", annotator="Amy").raise_for_status()
    queue.answer({"item": {"id": second}, "revision": 0}, label="b", next=False).raise_for_status()
    press(page, "1")
    expect(page.locator(".stop")).to_contain_text("1 of your answers was not stored")
    assert "answers are stored" not in page.inner_text(".stop")
    assert answers(queue) == {first: "b", second: "b"}
