"""Label until the budget or the pool runs out. The error is still estimated, as by OBSV."""

from msgspec.structs import replace

from stopwise.core.results import Outlook
from stopwise.core.rule import Tally
from stopwise.stopping.obsv import Obsv


class Never(Obsv):
    def should_stop(self, tally: Tally) -> bool:
        return False

    def outlook(self, tally: Tally) -> Outlook:
        return replace(super().outlook(tally), labels_to_go=None)


METHOD = Never
