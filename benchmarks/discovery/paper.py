"""The supplement's Table 1 and S1 redone: EMOC with density and rejection against each other method."""

from benchmarks.discovery import sets
from stopwise.simulation.discovery.study import Discovery

GROUPS = {
    "baselines": ["emoc", "random", "gp_var", "gp_unc", "one_vs_two", "pknn", "erm", "emoc_mc", "emoc_pde"],
    "variants": ["emoc", "emoc_01", "emoc_softmax"],
}


def run(data, runs):
    for name in sets.NAMES:
        scenario = sets.scenario(data, name, learner="gp", start_classes=2, queries=50)
        for group, samplers in GROUPS.items():
            traces = {
                sampling: sets.traces(f"paper/{name}", scenario, sampling, runs) for sampling in samplers
            }
            study = Discovery(f"{name}, {group}", scenario, traces)
            print(study, end="\n\n", flush=True)
            (sets.RESULTS / f"{name}-{group}.html").write_text(study.html(), encoding="utf-8")
