"""How long a run's members took to train, from the times that the store kept with their fits.

    python benchmarks/stored_time.py RUN

So a run that was resumed, or that found its fits in the store, still has its whole time. Predicting
and frozen embeddings have no stored time. Members that share a trunk would each count its pass.
"""

import argparse
import json
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("run", type=Path)
    rows = json.loads((parser.parse_args().run / "fits.json").read_bytes())

    print("| Member | Fits | Their minutes | Its trunk's minutes |")
    print("|---|---|---|---|")
    total = 0.0
    for member in dict.fromkeys(row["member"] for row in rows):
        own = [row for row in rows if row["member"] == member]
        # A multi-task fit has a row for each task, all with its one time.
        fits = {(row["fold"], row["seconds"]) for row in own}
        minutes = sum(seconds for _, seconds in fits) / 60
        trunk = max(row.get("trunk_seconds", 0) for row in own) / 60
        print(f"| {member} | {len(fits)} | {minutes:.0f} | {trunk:.0f} |")
        total += minutes + trunk
    print(f"\n{total:.0f} minutes in all")


if __name__ == "__main__":
    main()
