"""What needs no Label Studio. The whole loop is in real_label_studio.py."""

from types import SimpleNamespace

import httpx
import pytest

import stopwise
from stopwise.connectors.label_studio.api import Studio
from stopwise.connectors.label_studio.feeder import Feeder
from stopwise.connectors.label_studio.form import UNNAMEABLE, Form
from stopwise.connectors.label_studio.project import Project
from stopwise.contract.labelling import Item
from stopwise.contract.spec import QueueSettings
from stopwise.errors import Conflict, InvalidInput
from tests.helpers import ok, problem

CHOICES = '<Choices name="c" toName="i"><Choice value="a"/></Choices>'


def test_class_names_stay_text():
    classes = ['"/><HyperText value="x', "$text", "a & b"]
    form = Form(str(Form.new("text", classes)))
    assert form.choices == [*classes, UNNAMEABLE]
    assert form.data(Item(id="0", fields={}, text="<b>"), None) == {"text": "<b>"}
    assert 'value="$text"' not in str(form).partition("<Choices")[2]


@pytest.mark.parametrize(
    "view",
    [
        f'<HyperText name="i" value="$text"/>{CHOICES}',
        f'<Text name="i" value="$text" valueType="url"/>{CHOICES}',
        f'<Image name="i" value="$text"/>{CHOICES}',
        '<Text name="i" value="$text"/><Choices name="c" toName="i" choice="multiple"/>',
        '<Text name="i" value="$text"/>',
        CHOICES,
    ],
)
def test_an_unfit_project_is_refused(view):
    with pytest.raises(InvalidInput, match="does not fit"):
        Form(f"<View>{view}</View>").check("text")


@pytest.mark.parametrize("answers", [2, "auto"])
def test_several_answers_an_item_are_refused_before_label_studio_is_touched(server, new_queue, answers):
    name, untouchable = new_queue(4, answers_per_item=answers).name, object()
    with stopwise.Client(server.url, server.token) as client, pytest.raises(Conflict, match="to be 1"):
        Feeder(client.queue(name), untouchable, None, open_tasks=1)


def test_a_handover_credits_the_person_and_keeps_the_budget(new_queue, http):
    queue = new_queue(budget=1, stopping="never")
    query = queue.next("feeder")
    move = {"item": query["item"]["id"], "holder": "feeder", "to": "ann", "held_for": 7}
    problem(queue.post("handovers", **move | {"holder": "other"}), 409, "held_by_another")
    assert ok(queue.post("handovers", **move))["item"] == ok(queue.post("handovers", **move))["item"]
    ok(queue.post("skips", item=move["item"], annotator="ann", next=False))
    other = queue.next("ann")
    problem(queue.post("handovers", **move), 409, "over_budget")
    ok(queue.post("handovers", item=other["item"]["id"], holder="ann", to="bob", held_for=7))
    ok(queue.answer(other, "bob"))
    problem(queue.post("handovers", **move | {"item": other["item"]["id"]}), 409, "not_held")
    _, bob = ok(http.get(f"{queue.path}/annotators"))["annotators"]
    assert (bob["name"], bob["labels"]) == ("bob", 1)
    assert bob["seconds_per_label"] >= 7


@pytest.mark.parametrize("count", [0, 3, 7])
def test_every_task_is_read_from_a_server_that_caps_its_pages(count):
    def capped(request):
        page = list(range(count))[3 * (int(request.url.params["page"]) - 1) :][:3]
        return httpx.Response(200, json=page) if page else httpx.Response(404)

    studio = Studio("http://localhost", "token")
    studio._http = httpx.Client(base_url=studio.url, transport=httpx.MockTransport(capped))
    assert [task for page in studio.tasks(1, 200) for task in page] == list(range(count))


def test_instructions_and_hints_follow_the_queue_and_keep_what_the_owner_wrote():
    choices = '<Choice value="a" /><Choice value="b" hint="Own" />'
    config = f'<View><Text name="i" value="$text" /><Choices name="c" toName="i">{choices}</Choices></View>'
    own = {"label_config": config, "expert_instruction": "<div>Be kind.</div>"}
    stored = own | {"id": 1, "description": "", "maximum_annotations": 1}
    studio = SimpleNamespace(url="", call=lambda method, path, body=(): stored.update(body) or stored)

    def status(**words):
        settings = QueueSettings(dataset="d", classes=["a", "b"], **words)
        return SimpleNamespace(name="q", kind="text", classes=["a", "b"], stop=None, settings=settings)

    project = Project(studio, status(), 1, {})
    project.follow(status(instructions="Old", class_descriptions={"a": "Old"}))
    project.follow(status(instructions="One\n</div>", class_descriptions={"a": '"/><x', "b": "Second"}))
    assert stored["expert_instruction"] == (
        '<div class="stopwise"><p>One<br>&lt;/div&gt;</p><p><b>a</b>: &quot;/&gt;&lt;x</p>'
        "<p><b>b</b>: Second</p></div><div>Be kind.</div>"
    )
    assert 'hint="&quot;/&gt;&lt;x\u2060" /><Choice value="b" hint="Own" />' in stored["label_config"]
    project.follow(status())
    assert {name: stored[name] for name in own} == own
