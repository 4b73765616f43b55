"""A simulation as an HTML report."""

from collections.abc import Callable
from html import escape
from itertools import groupby

from stopwise.simulation import table
from stopwise.simulation.chart import Axis, Series, chart
from stopwise.simulation.page import cells, page, section
from stopwise.simulation.summary import HINDSIGHT, ORACLE, Outcome, Spread, Summary

_LABELS = Axis("labels paid for", "{:,.0f}".format, knee=1)
_EXTRA_COST = Axis("cost over the oracle's", "{:,.0%}".format, knee=0.01)


def report(simulation: Summary) -> str:
    cheapest = table.cheapest(simulation)
    cheapest_gamma = min(filter(None, simulation.settings["gamma"]), default=1)
    gamma = Axis("gamma, the price of a label", "{:g}".format, knee=cheapest_gamma / 10)
    sections = [
        section("The cheapest set-up at each price", "", "cards", map(_card, cheapest)),
        section(
            "Learning and its cost",
            "Lines are means. Bands, drawn for up to five lines, hold the middle 90% of the runs.",
            "charts",
            _overview(simulation, gamma),
        ),
        *(_stops(simulation, curve.learner, curve.sampling, gamma) for curve in simulation.curves),
        section("All results", " ".join(table.notes(simulation)), "sheet", [_table(simulation, cheapest)]),
    ]
    return page("simulation", simulation.data, table.description(simulation), sections)


def _card(outcome: Outcome) -> str:
    setup = f"{outcome.learner} · {outcome.sampling} · {outcome.stopping}"
    return (
        f'<div class="card"><span>gamma {outcome.gamma:g}</span><b>{outcome.labels.mean:,.0f} labels</b>'
        f"error {outcome.error.mean:.3f}, cost {outcome.cost.mean:.3f}<span>{escape(setup)}</span></div>"
    )


def _overview(simulation: Summary, gamma: Axis) -> list[str]:
    rule = simulation.outcomes[0].stopping
    errors, costs = [], []
    for colour, curve in enumerate(simulation.curves):
        name = f"{curve.learner} · {curve.sampling}"
        outcomes = _of(simulation, curve.learner, curve.sampling, rule)
        errors.append(Series(name, colour, list(zip(curve.labels, curve.error, strict=True))))
        costs.append(Series(name, colour, [(outcome.gamma, outcome.cost) for outcome in outcomes]))
    return [
        chart("Error", _LABELS, Axis("on the test set", "{:g}".format), errors),
        chart("Cost", gamma, Axis(f"error + gamma x labels, stopped by {rule}", "{:g}".format), costs),
    ]


def _stops(simulation: Summary, learner: str, sampling: str, gamma: Axis) -> str:
    rules = dict.fromkeys(o.stopping for o in simulation.outcomes if o.stopping not in (HINDSIGHT, ORACLE))
    colours: dict[str, int | None] = {rule: colour for colour, rule in enumerate(rules)}

    def lines(chosen: dict[str, int | None], read: Callable[[Outcome], Spread | None]) -> list[Series]:
        return [
            Series(
                rule,
                colour,
                [(o.gamma, y) for o in _of(simulation, learner, sampling, rule) if (y := read(o))],
            )
            for rule, colour in chosen.items()
        ]

    charts = [
        chart("Stop time", gamma, _LABELS, lines(colours | {ORACLE: None}, lambda outcome: outcome.labels)),
        chart("Extra cost", gamma, _EXTRA_COST, lines(colours, lambda outcome: outcome.oracle_extra_cost)),
    ]
    note = "The oracle sees the test set and takes the cheapest stop of each run."
    return section(f"Stopping {learner} with {sampling} sampling", note, "charts", charts)


def _of(simulation: Summary, *names: str) -> list[Outcome]:
    return [o for o in simulation.outcomes if (o.learner, o.sampling, o.stopping) == names]


def _table(simulation: Summary, cheapest: list[Outcome]) -> str:
    def row(outcome: Outcome) -> str:
        style = (
            "best" if outcome in cheapest else "yardstick" if outcome.stopping in (HINDSIGHT, ORACLE) else ""
        )
        return f'<tr class="{style}">{cells(table.cells(outcome))}</tr>'

    head = cells(table.HEADINGS, "th")
    groups = groupby(table.shown(simulation), lambda outcome: outcome.gamma)
    bodies = "".join(f"<tbody>{''.join(map(row, group))}</tbody>" for _, group in groups)
    return f"<table><thead><tr>{head}</tr></thead>{bodies}</table>"
