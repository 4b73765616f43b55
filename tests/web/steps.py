"""What a user does on the pages."""

import io
import zipfile

import numpy as np
from PIL import Image

from tests.helpers import ok
from tests.stores import eventually

READY = '.work[aria-busy="false"]:visible'


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def in_dialog(page, name):
    return page.get_by_role("dialog").last.get_by_role("button", name=name, exact=True)


def shown_item(page):
    """The id of the item on show, once keys count again; None at the stop."""
    page.locator(f"{READY}, .stop").wait_for()
    return page.evaluate("document.querySelector('.work:not([hidden]) .stage')?.dataset.item")


def press(page, key):
    """Gives the item that the key was pressed for, and waits for what follows it."""
    item = shown_item(page)
    page.keyboard.press(key)
    shown_item(page)
    return item


def choose_file(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Drop a file here").press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def downloaded(page, name):
    page.bring_to_front()  # Firefox presses no button in a window behind another.
    if folder := getattr(page.context.browser, "downloads", None):
        # Firefox does not tell Playwright of a download that a script starts.
        before = set(folder.iterdir())
        button(page, name).press("Enter")
        return eventually(
            lambda: b"".join(
                file.read_bytes() for file in set(folder.iterdir()) - before if file.suffix != ".part"
            )
        )
    with page.expect_download() as download:
        button(page, name).press("Enter")
    return download.value.path().read_bytes()


def answers(queue):
    """The stored answers by item; None stands for "can't name"."""
    listed = ok(queue.http.get(f"{queue.path}/answers"))["answers"]
    return {answer["item"]["id"]: answer["label"] for answer in listed}


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth") - page.viewport_size["width"]


def zip_of_images(count):
    archive, rng = io.BytesIO(), np.random.default_rng(0)
    with zipfile.ZipFile(archive, "w") as files:
        for index in range(count):
            with files.open(f"secret-class/{index}.png", "w") as file:
                Image.fromarray(rng.integers(256, size=(6, 8, 3), dtype=np.uint8)).resize((64, 48)).save(
                    file, "PNG"
                )
    return archive.getvalue()


def invitation(queue, name, role="annotator"):
    return ok(queue.http.post("/v1/tokens", json={"role": role, "name": name, "queue": queue.name}))["token"]


def choice(page, name):
    return page.locator(".picker").get_by_role("button", name=name, exact=True)


def figure(page, name):
    return page.locator(".figure", has=page.get_by_text(name, exact=True))
