"""Says when a derived result is out of date.

Every result records `seen`, the length of the log that it was made from, and has a fixed list of inputs
below. It is out of date once one of those has changed.
"""

from bisect import bisect_right
from enum import StrEnum


class Input(StrEnum):
    """Each value says, to users, why a result that needs it is out of date."""

    LABELS = "A label was added, changed or withdrawn."
    TRAINING = "The labels that train the model changed."
    HISTORY = "An earlier label changed."
    VOTES = "An answer was added, changed or withdrawn."
    WEIGHTS = "The labels' weights changed."
    PANEL = "The people whose answers count, or their number, changed."
    NAMES = "A class was renamed."
    CLASSES = "The classes changed."
    SPLIT = "A class was added, so earlier answers may be out of date."
    POOL = "Items were added."
    SETTINGS = "The settings changed."
    COSTS = "The mistake weights changed."
    GOAL = "The goal changed."
    SAMPLE = "An audit or a certificate began or ended."
    MACHINES = "A machine answered."
    TEACHING = "The machines' answers that the model learns from changed."
    MEASUREMENTS = "A new model was measured."


Inputs = tuple[Input, ...]

SETUP: Inputs = (Input.NAMES, Input.CLASSES, Input.POOL, Input.SETTINGS, Input.SAMPLE)
"""What every plan, assessment and task needs exactly. Labels alone they may lag behind."""
PLAN: Inputs = (*SETUP, Input.LABELS, Input.MACHINES)
ASSESSMENT: Inputs = (*PLAN, Input.MEASUREMENTS)
REPLAY: Inputs = (*SETUP, Input.HISTORY)
"""After these, whoever follows the trail starts again."""
MODEL: Inputs = (Input.TRAINING, Input.CLASSES, Input.POOL, Input.COSTS)
"""Also of its decisions, and of what is measured on it."""
CONSENSUS: Inputs = (Input.VOTES, Input.CLASSES, Input.PANEL)
SNAPSHOT: Inputs = (Input.SPLIT, Input.POOL, Input.PANEL, Input.COSTS)
AUDIT: Inputs = (*SNAPSHOT, Input.TRAINING)
CERTIFICATE: Inputs = (*SNAPSHOT, Input.LABELS, Input.GOAL)


class Versions:
    """For each input, the sequence numbers of the events that changed it."""

    def __init__(self) -> None:
        self._changes: dict[Input, list[int]] = {name: [] for name in Input}

    def note(self, seq: int, *inputs: Input) -> None:
        for name in inputs:
            self._changes[name].append(seq)

    def last(self, *inputs: Input) -> int:
        """When any of them last changed; 0 if none has."""
        return max((changes[-1] for name in inputs if (changes := self._changes[name])), default=0)

    def outdated(self, seen: int, inputs: Inputs) -> Input | None:
        """The first of the inputs that has changed since, if any has."""
        for name in inputs:
            if (changes := self._changes[name]) and changes[-1] > seen:
                return name
        return None

    def lag(self, seen: int, name: Input) -> int:
        """How many times the input has changed since."""
        return len(self._changes[name]) - bisect_right(self._changes[name], seen)
