"""Stop at 0.4 gamma^(-2/3) labels, the best stop for an error that falls with the root of their number."""

from stopwise.stopping._quota import Quota


class FixedBudget(Quota):
    scale = 0.4

    def quota(self) -> float:
        return round(self.scale * float(self.gamma ** (-2 / 3)), 0)


METHOD = FixedBudget
