"""`stopwise simulate`, `stopwise crowd` and `stopwise discover`."""

from pathlib import Path
from typing import Any

import msgspec

from stopwise.cli._study import Study, study_command
from stopwise.errors import InvalidInput
from stopwise.simulation.discovery.settings import Settings as DiscoverySettings
from stopwise.simulation.people.settings import Settings as CrowdSettings
from stopwise.simulation.settings import Settings


@study_command(Settings, lists=("gamma", "learner", "sampling", "stopping", "miss_cost"))
def simulate(file: Path, **options: Any) -> Study:
    """Replay a labelled FILE to see what each set-up would have cost."""
    from stopwise import simulation

    if "mistake_weights" in options:
        try:
            options["mistake_weights"] = msgspec.json.decode(options["mistake_weights"])
        except msgspec.DecodeError as error:
            raise InvalidInput("invalid_setting", f"mistake_weights: {error}.") from None
    return simulation.simulate(file, **options)


@study_command(CrowdSettings, lists=("answers_per_item", "accuracy", "price"))
def crowd(file: Path, **options: Any) -> Study:
    """Replay a labelled FILE with unequal annotators, or with recorded votes."""
    from stopwise.simulation.people import study

    return study.crowd(file, **options)


@study_command(DiscoverySettings, lists=("sampling",))
def discover(file: Path, **options: Any) -> Study:
    """Replay a labelled FILE with junk and hidden classes."""
    from stopwise.simulation.discovery import study

    return study.discover(file, **options)


COMMANDS = [simulate, crowd, discover]
