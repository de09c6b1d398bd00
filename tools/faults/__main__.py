"""Kill scan, watch, apply and undo at seeded points, restart them, and compare the outcome."""

import argparse
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.faults.trials import SCENARIOS, Trials
from tools.options import Options
from tools.tables import print_table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.faults", description=__doc__)
    parser.add_argument("--points", type=int, default=200, help="kills in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--photos", type=Path, default=Options.data / "photos/check", help="upright JPEGs"
    )
    arguments = parser.parse_args()
    sources = random.Random(arguments.seed).sample(sorted(arguments.photos.rglob("*.jpg")), 8)

    def attempt(name: str) -> tuple[str, int, int, int]:
        with tempfile.TemporaryDirectory() as scratch:
            trials = Trials(SCENARIOS[name], sources, Path(scratch))
            points = trials.points(arguments.points // len(SCENARIOS), arguments.seed)
            failed = 0
            for point in points:
                if differences := trials.differences(point):
                    failed += 1
                    print(f"{name}, step {point}: {', '.join(differences)}", file=sys.stderr)
        return name, trials.steps, len(points), failed

    with ThreadPoolExecutor(2) as threads:
        rows = list(threads.map(attempt, SCENARIOS))
    print_table("SIGKILL", ("Command", "Steps", "Kills", "Outcomes that differ"), rows)
    sys.exit(any(row[-1] for row in rows))


if __name__ == "__main__":
    main()
