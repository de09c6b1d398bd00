"""Train the orientation engines on a folder of upright photos, and write their models."""

import argparse
import dataclasses
import json
from pathlib import Path

from tools.options import CHECKOUT, Options
from tools.train.engine import fit_engine
from tools.train.export import to_onnx
from tools.train.samples import TrainingSet, messages, photos_under
from tools.train.thresholds import choose_rules
from tools.train.versions import square_version, training_version
from tools.train.writing import train_writing
from upkin.core.errors import UpkinError
from upkin.orientation.engine import INPUTS
from upkin.orientation.engines import ENGINES, WRITING

FEWEST_PHOTOS = 40
_MODELS = (*ENGINES, "writing")


def train(engine: str, folder: Path, cache: Path, models: Path, seed: int) -> None:
    version = square_version if engine == "wavelet" else training_version
    photos = TrainingSet(folder, cache, seed, version)
    pipelines, trials = fit_engine(engine, photos.samples(INPUTS[engine]), seed)
    rules = choose_rules(trials)
    messages.print(rules)
    for name, pipeline in pipelines.items():
        (models / f"{name}.onnx").write_bytes(to_onnx(pipeline))
    (models / f"{engine}.json").write_text(json.dumps(dataclasses.asdict(rules), indent=2) + "\n")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.train", description=__doc__)
    parser.add_argument("folder", type=Path, help="upright photos, searched with its subfolders")
    parser.add_argument("--engine", choices=_MODELS, action="append", help="default: all")
    parser.add_argument("--models", type=Path, default=CHECKOUT / "models", help="where they go")
    parser.add_argument("--cache", type=Path, default=Options.cache, help="for the features")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    if (count := len(photos_under(options.folder))) < FEWEST_PHOTOS:
        parser.error(
            f"{options.folder} has {count} photos; training needs {FEWEST_PHOTOS}, "
            "and thousands for a good result"
        )
    try:
        options.models.mkdir(parents=True, exist_ok=True)
        for engine in options.engine or _MODELS:
            if engine in ENGINES:
                train(engine, options.folder, options.cache, options.models, options.seed)
            else:
                model = train_writing(photos_under(options.folder), options.seed)
                (options.models / WRITING).write_bytes(model)
    except UpkinError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
