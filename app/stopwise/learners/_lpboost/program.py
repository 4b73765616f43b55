"""The dual linear program of LPBoost, which gains a constraint with each weak classifier."""

import numpy as np
from numpy.typing import NDArray
from ortools.linear_solver import linear_solver_pb2, pywraplp

from stopwise.core.pool import Floats

MOST_CLASSIFIERS = 300
# Presolve would discard the last basis, which stays dual feasible when a constraint is added.
_SETTINGS = "use_preprocessing:false use_dual_simplex:true use_scaling:false change_status_to_imprecise:false"
_NUDGE = 1e-5


class Program:
    """Weigh the examples, none above a cap, so that the best weak classifier so far does as badly as it can.

    A solve takes time in proportion to the program's non-zeros. So each classifier's weighted error is
    written as that of the most similar earlier one, plus the few examples on which the two differ.
    """

    def __init__(self, examples: int) -> None:
        solver = self._solver = pywraplp.Solver.CreateSolver("GLOP")
        solver.SetSolverSpecificParametersAsString(_SETTINGS)
        # Scaled to a mean of 1, which suits the solver's tolerances.
        self._weights = [solver.NumVar(0, 1, "") for _ in range(examples)]
        # Each classifier's error less the least error. The first stands for one that makes no mistakes.
        self._excess = [solver.NumVar(-examples, 0, "")]
        self._excess += [solver.NumVar(0, solver.infinity(), "") for _ in range(MOST_CLASSIFIERS)]
        self._mistakes = np.zeros((MOST_CLASSIFIERS + 1, examples), np.bool_)
        self._count = 1

        total, objective = solver.Constraint(examples, examples), solver.Objective()
        objective.SetCoefficient(self._excess[0], 1)
        # Examples with the same mistakes tie, and the simplex would stall on them without a nudge.
        nudges = np.random.default_rng(0).random(examples) * _NUDGE
        for weight, nudge in zip(self._weights, nudges.tolist(), strict=True):
            total.SetCoefficient(weight, 1)
            objective.SetCoefficient(weight, nudge)

    def cap_weights(self, nu: float) -> None:
        for weight in self._weights:
            weight.SetUb(1 / nu)

    def add(self, wrong: NDArray[np.bool_]) -> None:
        earlier = self._mistakes[: self._count]
        similar = int(np.bitwise_count(np.packbits(earlier != wrong, axis=1)).sum(axis=1).argmin())
        constraint = self._solver.Constraint(0, 0)
        constraint.SetCoefficient(self._excess[self._count], -1)
        constraint.SetCoefficient(self._excess[similar], 1)
        for sign, examples in ((1.0, wrong > earlier[similar]), (-1.0, wrong < earlier[similar])):
            for example in np.flatnonzero(examples).tolist():
                constraint.SetCoefficient(self._weights[example], sign)
        self._mistakes[self._count] = wrong
        self._count += 1

    def solve(self) -> tuple[Floats, float]:
        """The examples' weights, and the largest edge under them."""
        if (status := self._solver.Solve()) != pywraplp.Solver.OPTIMAL:
            raise RuntimeError(f"GLOP ended with status {status} on a program that has an optimum.")
        solution = linear_solver_pb2.MPSolutionResponse()
        self._solver.FillSolutionResponseProto(solution)
        examples = len(self._weights)
        values = np.array(solution.variable_value[: examples + 1]) / examples
        return values[:-1], float(1 + 2 * values[-1])

    def votes(self) -> Floats:
        """The classifiers' weights in the last solution: its Lagrange multipliers."""
        return np.array([max(excess.reduced_cost(), 0) for excess in self._excess[1 : self._count]])
