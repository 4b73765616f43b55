"""Stop once the labels have cost more than a blind guess's error, which no classifier can win back."""

from stopwise.stopping._quota import Quota


class Naive(Quota):
    def quota(self) -> float:
        return round(self.unit * self.belief.curves.start / self.gamma, 6) // 1 + 1


METHOD = Naive
