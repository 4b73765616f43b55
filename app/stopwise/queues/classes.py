"""The rules for class names."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from stopwise.contract.base import MAX_CLASSES, MAX_DESCRIPTION
from stopwise.contract.spec import QueueSettings
from stopwise.errors import InvalidInput, TooLarge

# A hyphen counts only between letters, so that -1 and 1 stay apart.
_SEPARATORS = re.compile(r"[\s_\u200b-\u200f\ufeff]|(?<=[^\W\d])-(?=[^\W\d])")


def new_classes(spec: QueueSettings, names: Iterable[str]) -> list[str]:
    """Those of `names` that must be added to the queue's classes, if it allows that."""
    classes = list(spec.classes)
    for name in dict.fromkeys(names):
        if name not in classes:
            if not spec.open_classes:
                raise unknown_class(name, classes)
            check_new(name, classes, f'add {name!r} as a class first, with "force": true')
            classes.append(name)
    return classes[len(spec.classes) :]


def check_new(name: str, classes: list[str], remedy: str | None) -> None:
    """With a `remedy` to offer, a name that looks like another is refused too."""
    if not name.strip():
        raise InvalidInput("unknown_class", "A class name cannot be blank.")
    if remedy and (similar := _lookalike(name, classes)) is not None:
        raise InvalidInput(
            "similar_class",
            f"{name!r} differs from the class {similar!r} only in case, spacing or encoding. "
            f"Use {similar!r}, or {remedy}.",
        )
    if len(classes) >= MAX_CLASSES:
        raise TooLarge("too_many_classes", f"A queue holds at most {MAX_CLASSES} classes. Merge some.")


def unknown_class(name: str, classes: list[str]) -> InvalidInput:
    similar = _lookalike(name, classes) or next(iter(get_close_matches(name, classes, 1)), None)
    hint = f" Did you mean {similar!r}?" if similar else ""
    listed = ", ".join(map(repr, classes[:20])) + (", ..." if len(classes) > 20 else "")
    return InvalidInput("unknown_class", f"The label {name!r} is not one of the classes ({listed}).{hint}")


def check_suggestion(spec: QueueSettings, name: str, place: str) -> None:
    """With open classes, a machine's answer that names none yet waits until a person does."""
    if name not in spec.classes and not spec.open_classes:
        raise InvalidInput(
            "unknown_class",
            f"In the data set's suggestion column, {place}: {unknown_class(name, spec.classes)} "
            "If it stands for no answer, name it in the upload's no_label.",
        )


def check_descriptions(spec: QueueSettings) -> None:
    for name in spec.class_descriptions or ():
        if name not in spec.classes:
            raise InvalidInput("unknown_class", f"class_descriptions: {unknown_class(name, spec.classes)}")


def class_texts(spec: QueueSettings) -> list[str]:
    """Each class's description, or else its name."""
    return [(spec.class_descriptions or {}).get(name, name) for name in spec.classes]


def settings_after_merge(spec: QueueSettings, old: str, new: str) -> dict[str, Any]:
    """The surviving class keeps its own place and weights, and is described by both texts."""

    def rename(name: str) -> str:
        return new if name == old else name

    gone = old if new in spec.classes else None
    weights = {
        rename(actual): {rename(guess): weight for guess, weight in row.items() if guess != gone}
        for actual, row in (spec.mistake_weights or {}).items()
        if actual != gone
    }
    classes = [rename(name) for name in spec.classes if name != gone]
    texts = dict(spec.class_descriptions or {})
    if text := texts.pop(old, None):
        texts[new] = "\n".join(dict.fromkeys(filter(None, [texts.get(new), text])))[:MAX_DESCRIPTION]
    goal = {key: rename(value) if key == "class" else value for key, value in spec.goal.model_dump().items()}
    return {
        "classes": classes,
        "goal": goal,
        "class_descriptions": texts or None,
        "mistake_weights": weights or None,
    }


def _lookalike(name: str, classes: list[str]) -> str | None:
    plain = _plain(name)
    return next((known for known in classes if _plain(known) == plain), None)


def _plain(name: str) -> str:
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())
