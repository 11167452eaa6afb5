"""How long a run's members took to train, from the times that the store kept with their fits.

    python benchmarks/stored_time.py RUN

So a run that was resumed, or that found its fits in the store, still has its whole time. Predicting
has no stored time. Heads that trained side by side each count in full.
"""

import argparse
import json
from pathlib import Path

from affront.training.costs import shared_seconds
from affront.training.saved_predictions import load_predictions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("run", type=Path)
    run = parser.parse_args().run
    rows = json.loads((run / "fits.json").read_bytes())

    print("| Member | Fits | Their minutes |")
    print("|---|---|---|")
    fitting = 0.0
    for member in dict.fromkeys(row["member"] for row in rows):
        # A multi-task fit has a row for each task, all with its one time.
        fits = {(row["fold"], row["seconds"]) for row in rows if row["member"] == member}
        minutes = sum(seconds for _, seconds in fits) / 60
        print(f"| {member} | {len(fits)} | {minutes:.0f} |")
        fitting += minutes
    by_task = load_predictions(run).passes.values()
    passing = shared_seconds(own for members in by_task for own in members.values()) / 60
    print(f"\n{fitting + passing:.0f} minutes in all, with {passing:.0f} for the frozen passes")


if __name__ == "__main__":
    main()
