"""A project's labelling configuration: what it shows of an item, and the choices that it offers."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from xml.etree import ElementTree

from stopwise.contract.datasets import Kind
from stopwise.contract.labelling import Item
from stopwise.errors import InvalidInput

UNNAMEABLE = "(can't name)"
_VIEWS: dict[Kind, str] = {
    "table": '<Table name="item" value="$fields"/>',
    "text": '<Text name="item" value="$text"/>',
    "image": '<Image name="item" value="$image" zoom="true" maxHeight="70vh"/>',
}
_SEARCH = '<Filter name="find" toName="label" hotkey="shift+f" placeholder="Find a class"/>'
_MANY_CLASSES = 15
_OURS = "\N{WORD JOINER}"
"""Ends our hints. It is invisible, and keeps the hint "true" from being read as a flag."""


class Form:
    def __init__(self, config: str) -> None:
        self._root = ElementTree.fromstring(config)
        controls = list(self._root.iter("Choices"))
        if len(controls) != 1 or controls[0].get("choice") == "multiple":
            raise unfit("It needs exactly one <Choices> tag, which takes a single choice.")
        self._control = controls[0]

    @classmethod
    def new(cls, kind: Kind, classes: list[str]) -> "Form":
        search = _SEARCH if len(classes) > _MANY_CLASSES else ""
        control = '<Choices name="label" toName="item" choice="single-radio" required="true"/>'
        form = cls(f"<View>{_VIEWS[kind]}{search}{control}</View>")
        form.offer([*classes, UNNAMEABLE])
        return form

    def __str__(self) -> str:
        return ElementTree.tostring(self._root, "unicode")

    @property
    def choices(self) -> list[str]:
        return [_name(choice) for choice in self._control.iter("Choice")]

    def offer(self, names: Iterable[str]) -> bool:
        """Add the choices that are missing; False if none was."""
        offered = set(self.choices)
        missing = [name for name in names if name not in offered]
        for name in missing:
            # Label Studio would read $name as a variable.
            shown = {"value": name.replace("$", "$\N{WORD JOINER}"), "alias": name}
            ElementTree.SubElement(self._control, "Choice", shown if "$" in name else {"value": name})
        return bool(missing)

    def describe(self, descriptions: Mapping[str, str]) -> bool:
        """Show each as its choice's hint, unless the project's owner wrote one; False if nothing changed."""
        before = str(self)
        for choice in self._control.iter("Choice"):
            if (choice.get("hint") or _OURS).endswith(_OURS):
                choice.attrib.pop("hint", None)
                if text := descriptions.get(_name(choice)):
                    choice.set("hint", text + _OURS)
        return str(self) != before

    def check(self, kind: Kind) -> None:
        for name, tag in self._variables().items():
            is_safe = tag.tag in ("Text", "Header", "Table") and tag.get("valueType", "").lower() != "url"
            if not (is_safe or (tag.tag, kind) == ("Image", "image")):
                raise unfit(
                    f"It shows ${name} with <{tag.tag}>. Use <Text>, <Table> or, for images, <Image>."
                )
        if not self._variables():
            raise unfit("It shows nothing of an item.")

    def data(self, item: Item, picture: Callable[[Item], bytes]) -> dict[str, Any]:
        """A value for each variable. A picture travels inside the task, so no token or storage is needed."""
        cells = {name: "" if cell is None else str(cell) for name, cell in item.fields.items()}
        data: dict[str, Any] = {}
        for name, tag in self._variables().items():
            if tag.tag == "Image":
                data[name] = f"data:image/jpeg;base64,{b64encode(picture(item)).decode()}"
            elif tag.tag == "Table":
                data[name] = cells
            elif item.text is not None and (name == "text" or name not in cells):
                data[name] = item.text
            elif name in cells:
                data[name] = cells[name]
            else:
                raise unfit(f"It shows ${name}, but the data set's columns are: {', '.join(cells)}.")
        return data

    def chosen(self, annotation: dict[str, Any]) -> str | None:
        for part in annotation["result"] or []:
            if part.get("from_name") == self._control.get("name"):
                choices = part.get("value", {}).get("choices", [])
                return str(choices[0]) if len(choices) == 1 else None
        return None

    def _variables(self) -> dict[str, ElementTree.Element]:
        tags = (tag for tag in self._root.iter() if tag.tag != "Choice")
        return {tag.attrib["value"][1:]: tag for tag in tags if tag.get("value", "").startswith("$")}


def _name(choice: ElementTree.Element) -> str:
    return choice.get("alias") or choice.get("value", "")


def unfit(why: str) -> InvalidInput:
    return InvalidInput("unfit_project", f"The Label Studio project does not fit the queue. {why}")
