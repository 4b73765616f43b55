"""A simulation as one HTML page, with no script and nothing to fetch."""

from collections.abc import Callable, Iterable
from html import escape
from importlib.resources import files
from itertools import groupby

from stopwise.simulation import table
from stopwise.simulation.chart import Axis, Series, chart
from stopwise.simulation.summary import HINDSIGHT, ORACLE, Outcome, Simulation, Spread

_LABELS = Axis("labels paid for", "{:,.0f}".format, knee=1)
_EXTRA_COST = Axis("cost over the oracle's", "{:,.0%}".format, knee=0.01)


def report(simulation: Simulation) -> str:
    name = escape(simulation.data)
    cheapest = table.cheapest(simulation)
    cheapest_gamma = min(filter(None, simulation.settings["gamma"]), default=1)
    gamma = Axis("gamma, the price of a label", "{:g}".format, knee=cheapest_gamma / 10)
    sections = [
        f"<p>Stopwise simulation</p><h1>{name}</h1><p>{escape(table.description(simulation))}</p>",
        _section("The cheapest set-up at each price", "", "cards", map(_card, cheapest)),
        _section(
            "Learning and its cost",
            "Lines are means. Bands, drawn for up to five lines, hold the middle 90% of the runs.",
            "charts",
            _overview(simulation, gamma),
        ),
        *(_stops(simulation, curve.learner, curve.sampling, gamma) for curve in simulation.curves),
        _section("All results", " ".join(table.notes(simulation)), "sheet", [_table(simulation, cheapest)]),
    ]
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{name}: Stopwise simulation</title>"
        f"<style>{files('stopwise.simulation').joinpath('report.css').read_text('utf-8')}</style>"
        f"<body>{''.join(sections)}</body></html>"
    )


def _section(title: str, note: str, layout: str, parts: Iterable[str]) -> str:
    body = "".join(parts)
    return body and f'<h2>{escape(title)}</h2><p>{escape(note)}</p><div class="{layout}">{body}</div>'


def _card(outcome: Outcome) -> str:
    setup = f"{outcome.learner} · {outcome.sampling} · {outcome.stopping}"
    return (
        f'<div class="card"><span>gamma {outcome.gamma:g}</span><b>{outcome.labels.mean:,.0f} labels</b>'
        f"error {outcome.error.mean:.3f}, cost {outcome.cost.mean:.3f}<span>{escape(setup)}</span></div>"
    )


def _overview(simulation: Simulation, gamma: Axis) -> list[str]:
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


def _stops(simulation: Simulation, learner: str, sampling: str, gamma: Axis) -> str:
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
    return _section(f"Stopping {learner} with {sampling} sampling", note, "charts", charts)


def _of(simulation: Simulation, *names: str) -> list[Outcome]:
    return [o for o in simulation.outcomes if (o.learner, o.sampling, o.stopping) == names]


def _table(simulation: Simulation, cheapest: list[Outcome]) -> str:
    def row(outcome: Outcome) -> str:
        style = (
            "best" if outcome in cheapest else "yardstick" if outcome.stopping in (HINDSIGHT, ORACLE) else ""
        )
        return (
            f'<tr class="{style}">{"".join(f"<td>{escape(cell)}</td>" for cell in table.cells(outcome))}</tr>'
        )

    head = "".join(f"<th>{heading}</th>" for heading in table.HEADINGS)
    groups = groupby(table.shown(simulation), lambda outcome: outcome.gamma)
    bodies = "".join(f"<tbody>{''.join(map(row, group))}</tbody>" for _, group in groups)
    return f"<table><thead><tr>{head}</tr></thead>{bodies}</table>"
