"""What the evaluation and the benchmarks have in common: their options, and running sections."""

import argparse
import importlib
from dataclasses import dataclass
from pathlib import Path

from upkin.core.locations import cache_folder

CHECKOUT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Options:
    data: Path = CHECKOUT.parent / "shared"
    cache: Path = cache_folder() / "tools"
    plots: Path = CHECKOUT / "docs" / "img"


def run_sections(package: str, sections: tuple[str, ...], description: str | None) -> None:
    """Run the sections named on the command line, or all. Each is a module with `run(options)`."""
    parser = argparse.ArgumentParser(prog=f"python -m {package}", description=description)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--data", type=Path, default=Options.data, help="holds photos/")
    parser.add_argument("--cache", type=Path, default=Options.cache, help="for derived files")
    parser.add_argument("--plots", type=Path, default=Options.plots, help="where plots go")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section {', '.join(sorted(unknown))}; there are {', '.join(sections)}")
    if not (arguments.data / "photos").is_dir():
        parser.error(f"{arguments.data} has no photos/ folder; name the data with --data")
    options = Options(arguments.data.resolve(), arguments.cache.resolve(), arguments.plots)
    options.cache.mkdir(parents=True, exist_ok=True)
    options.plots.mkdir(parents=True, exist_ok=True)
    for section in arguments.sections or sections:
        importlib.import_module(f"{package}.{section}").run(options)
