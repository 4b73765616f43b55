"""What answers have cost, whether people or machines gave them."""

from collections.abc import Iterable
from math import fsum
from typing import Protocol

from stopwise.contract.spec import Prices


class _Price(Protocol):
    @property
    def gamma(self) -> float: ...

    @property
    def money(self) -> float | None: ...


Bill = Iterable[tuple[_Price, int]]
"""Each price, and how many answers were bought at it."""


def cost_of(bill: Bill) -> float:
    """In units of error rate."""
    return fsum(price.gamma * count for price, count in bill)


def money_of(bill: Bill, prices: Prices) -> float:
    """An answer that was bought at a bare gamma counts as what that much error is worth now."""
    worth = prices.error * prices.predictions
    return fsum(
        (price.gamma * worth if price.money is None else price.money) * count for price, count in bill
    )
