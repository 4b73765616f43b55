"""`python -m benchmarks.people DATA [consensus | buying | spammer | speed ...]`"""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.defaults import tables
from benchmarks.people import buying, consensus, sets, spammer, speed
from benchmarks.people.peers import Peers

# The buying of second opinions was tuned on eight other tables.
SCORED_ON = ("optdigits", "phoneme", "mushroom", "vowel", "soybean", "contraceptive", "churn", "yeast")


def main(data, section):
    if section == "speed":
        speed.report()
    elif section == "spammer":
        spammer.report({name: tables.scored(data, name) for name in SCORED_ON}, seeds=2)
    else:
        crowds = {name: sets.load(data, name) for name in sets.NAMES}
        with Peers() as peers:
            {"consensus": consensus, "buying": buying}[section].report(crowds, peers, seeds=2)


if __name__ == "__main__":
    with threadpool_limits(1):
        for chosen in sys.argv[2:] or ("consensus", "buying", "spammer", "speed"):
            print(f"\n## {chosen}\n")
            main(Path(sys.argv[1]), chosen)
