"""Kill commands at seeded steps, run them again, and compare the outcome with an unbroken run's."""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PIL import Image
from skimage import data

from tools.faults import tidying, turning, victim
from tools.faults.scenarios import SCENARIOS
from tools.faults.trials import Trials
from tools.tables import print_table

COMMANDS = {
    name: partial(trials, command)
    for module, trials in ((tidying, tidying.MovingTrials), (turning, turning.TurningTrials))
    for name, command in module.COMMANDS.items()
}
"""Those that touch photo files or turn by hand, which meet other faults than kills too."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.faults", description=__doc__)
    known = [*SCENARIOS, *COMMANDS]
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(known))
    parser.add_argument("--points", type=int, default=2000, help="kills in all")
    parser.add_argument(
        "--moves", type=int, default=200, help="faults of each kind in each of the others"
    )
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - set(known):
        parser.error(f"no scenario {', '.join(sorted(unknown))}")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        victim.warm_up(scratch)
        sources = [scratch / f"{number}.png" for number in range(4)]
        photos = data.coffee(), data.astronaut(), data.rocket(), data.camera()
        for pixels, path in zip(photos, sources, strict=True):
            Image.fromarray(pixels).reduce(2).save(path)
        trials = {
            name: Trials(SCENARIOS[name], sources, scratch / name)
            for name in arguments.scenarios or SCENARIOS
            if name in SCENARIOS
        }
        moves = [
            row
            for name in arguments.scenarios or COMMANDS
            if name in COMMANDS
            for row in _moves(name, sources, scratch / name, arguments.moves, arguments.seed)
        ]
        rows, left = [], arguments.points
        # A scenario with few steps is killed at every one, and leaves the rest to the others.
        for done, name in enumerate(sorted(trials, key=lambda name: trials[name].steps)):
            points = trials[name].points(left // (len(trials) - done), arguments.seed)
            left -= len(points)
            failed = 0
            for point in points:
                if differences := trials[name].differences(point):
                    failed += 1
                    print(f"{name}, step {point}: {', '.join(differences)}", file=sys.stderr)
            rows.append((name, trials[name].steps, len(points), failed))
    totals = [sum(column) for column in list(zip(*rows, strict=True))[1:]]
    columns = "Command", "Steps", "Kills", "Outcomes that differ"
    if moves:
        print_table(
            "Changing and moving photos", ("Command", "Fault", "Trials", "Gone wrong"), moves
        )
    if rows:
        print_table("SIGKILL", columns, [*rows, ("In all", *totals)])
    sys.exit(any(failed or not tried for _, _, tried, failed in (*rows, *moves)))


def _moves(
    name: str, sources: list[Path], scratch: Path, count: int, seed: int
) -> Iterator[tuple[str, str, int, int]]:
    trials, chance = COMMANDS[name](sources, scratch), random.Random(seed)
    for fault in trials.kinds:
        points = sorted(chance.sample(range(1, trials.steps + 1), min(count, trials.steps)))
        failed = 0
        for point in points:
            if wrong := trials.faults(fault, point):
                failed += 1
                print(f"{name}, {fault} at step {point}: {', '.join(wrong)}", file=sys.stderr)
        yield name, fault, len(points), failed


if __name__ == "__main__":
    main()
