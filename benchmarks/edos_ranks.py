"""The rank that a run's test scores would have had among the teams of EDOS.

    python benchmarks/edos_ranks.py RUN LEADERBOARDS

LEADERBOARDS is the folder with the organisers' leaderboard_task_A.csv, and those for B and C.
"""

import argparse
import csv
import json
from pathlib import Path

LETTERS = {"sexist": "A", "category": "B", "vector": "C"}


def rank(score: float, teams: list[float]) -> int:
    """The leaderboards have four decimals, and teams that tie share the better rank."""
    return 1 + sum(theirs > round(score, 4) for theirs in teams)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("leaderboards", type=Path)
    given = parser.parse_args()

    print("| Task | Macro-F1 | Rank | At the interval's ends | Teams |")
    print("|---|---|---|---|---|")
    for row in json.loads((given.run / "scores.json").read_bytes()):
        if (row["system"], row["split"]) != ("ensemble", "test"):
            continue
        letter = LETTERS[row["task"]]
        with (given.leaderboards / f"leaderboard_task_{letter}.csv").open(encoding="utf-8") as file:
            teams = [float(team["Macro F1"]) for team in csv.DictReader(file)]
        score, low, high = row["macro_f1"], row["low"], row["high"]
        print(
            f"| {letter} | {score:.3f} ({low:.3f} to {high:.3f}) | {rank(score, teams)} | "
            f"{rank(high, teams)} to {rank(low, teams)} | {len(teams)} |"
        )


if __name__ == "__main__":
    main()
