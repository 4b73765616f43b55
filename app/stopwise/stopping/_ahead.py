"""The thesis's Algorithm 4: what it is worth to be able to go on, or stop, after seeing more rounds."""

import numpy as np

from stopwise.core.pool import Floats


def option_value(weights: Floats, errors: Floats, draws: int, price: float) -> float:
    """The expected net gain of the rounds after the next, each bought only if it then seems worth it.

    `errors` holds each curve's error now and after each of K rounds, a row a round. A round costs `price`
    and shows `draws` random items. Futures with the same number of mistakes share one decision, which makes
    the tree of Eq. 2.7 a lattice: exact for K = 2, and never above the true value.
    """
    # futures[k][mistakes, curve] is the chance of that curve and so many mistakes in k rounds.
    futures = [weights[None, :]]
    for error in errors[:-2]:
        chances = futures[-1]
        for _ in range(draws):
            chances = np.pad(chances * (1 - error), ((0, 1), (0, 0))) + np.pad(
                chances * error, ((1, 0), (0, 0))
            )
        futures.append(chances)

    value = np.zeros_like(futures[-1])
    for done in range(len(futures) - 1, 0, -1):
        value += errors[done] - errors[done + 1] - price
        value *= np.einsum("ij,ij->i", futures[done], value)[:, None] > 0
        for _ in range(draws):
            value = value[:-1] + errors[done - 1] * np.diff(value, axis=0)
    return float(weights @ value[0])
