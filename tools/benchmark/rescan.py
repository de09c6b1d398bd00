"""A rescan of unchanged photos, beside a bare walk that stats each."""

import sys
from pathlib import Path
from statistics import median

from tools.benchmark.large_tree import FILES, large_tree
from tools.benchmark.running import UPKIN, measure
from tools.options import Options
from tools.tables import print_table

_BARE_WALK = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
"""
_ROUNDS = 21


def run(options: Options) -> None:
    photos, home = large_tree(options)
    commands: dict[str, list[str | Path]] = {
        "`os.walk` with `os.stat`": [sys.executable, "-c", _BARE_WALK, photos],
        "`upkin scan`": [*UPKIN, "scan", photos],
        "`upkin scan --json`": [*UPKIN, "scan", photos, "--json"],
    }
    rounds = [
        [measure(command, home).wall for command in commands.values()] for _ in range(_ROUNDS)
    ]
    times = [median(column) for column in zip(*rounds, strict=True)]
    print_table(
        f"Rescan of {FILES:,} unchanged photos, median of {_ROUNDS}",
        ("", "Seconds", "Against the walk"),
        [
            (name, f"{t:.2f}", f"{t / times[0]:.2f}×")
            for name, t in zip(commands, times, strict=True)
        ],
    )
