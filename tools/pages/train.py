"""Train the network that finds prints, on pages generated from a folder of upright photos."""

import argparse
import io
import time
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as _cross_entropy

from tools.options import CHECKOUT, Options
from tools.pages.lessons import Example, close_up, examples, overview
from tools.pages.network import Network
from tools.pages.page import Stock
from tools.train.samples import messages, photos_under
from upkin.prints.views import GLANCE, OVERVIEW, planes

_PAGES = _ORDINARY = 6000
_CYCLE = ("overview", "close-up", "overview", "glance", "close-up")
_BATCHES = {"overview": (10, 3), "close-up": (14, 3), "glance": (8, 12)}
"""How many views hold prints, and how many hold none."""


class Course:
    """Draws the batches. What the network has got wrong comes up more often."""

    def __init__(self, pages: list[Example], others: list[Example], seed: int) -> None:
        self._examples, self._pages = [*pages, *others], len(pages)
        self._weights = np.ones(len(self._examples))
        self._random = np.random.default_rng(seed)

    def loss(self, network: Network, view: str) -> torch.Tensor:
        random, (count, negatives) = self._random, _BATCHES[view]
        close, side = view == "close-up", GLANCE if view == "glance" else OVERVIEW
        chosen = self._draw(slice(0, self._pages), count)
        chosen += self._draw(slice(0 if close else self._pages, None), negatives)
        lessons = [
            close_up(random, example, place < count) if close else overview(random, example, side)
            for place, example in enumerate(self._examples[number] for number in chosen)
        ]
        views, answers = map(np.stack, zip(*lessons, strict=True))
        inputs = torch.from_numpy(planes(views, close=close))
        with torch.autocast("cpu", torch.bfloat16):
            maps, odds = network(inputs.contiguous(memory_format=torch.channels_last))
        rows, used = (slice(count), slice(2, 4)) if close else (slice(None), slice(2))
        truth = torch.from_numpy(answers[rows, ..., used]).permute(0, 3, 1, 2) / 255
        # Most pixels are easy. Those near an outline, and in the gaps between prints, count more.
        smooth = functional.avg_pool2d(truth, 4)
        edge = functional.interpolate(smooth * (1 - smooth), scale_factor=4.0, mode="bilinear")
        loss = _cross_entropy(maps[rows, used].float(), truth, 1 + 16 * edge)
        wanted = (torch.arange(len(chosen)) < count) * 0.996 + 0.002
        if not close:
            errors = (odds.detach().float().sigmoid() - wanted).abs().numpy()
            self._weights[chosen] = 0.5 + np.minimum(30 * errors, 5)
            loss = loss * side / OVERVIEW
        return loss + (0.05 if close else 0.15) * _cross_entropy(odds.float(), wanted)

    def _draw(self, among: slice, count: int) -> list[int]:
        weights = self._weights[among]
        return list(
            among.start + self._random.choice(len(weights), count, p=weights / weights.sum())
        )


def train(network: Network, course: Course, steps: int, fixed_from: int, checkpoint: Path) -> None:
    fresh = [value for name, value in network.named_parameters() if "encoder" not in name]
    groups = [{"params": network.encoder.parameters()}, {"params": fresh}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    rates = [1.2e-3, 4e-3] if fixed_from else [3e-4, 1.5e-3]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, steps, pct_start=0.04, anneal_strategy="linear", cycle_momentum=False
    )
    recent: dict[str, list[float]] = {view: [] for view in _CYCLE}
    for step in range(steps):
        view = _CYCLE[step % len(_CYCLE)]
        if step == fixed_from:
            _fix_statistics(network, course)
        loss = course.loss(network, view)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        recent[view].append(loss.item())
        if step % 200 == 199:
            means = {
                view: round(float(np.mean(losses[-40:])), 3) for view, losses in recent.items()
            }
            messages.print(f"step {step + 1}, {time.process_time():.0f} s: {means}")
            torch.save(network.state_dict(), checkpoint)
    torch.save(network.state_dict(), checkpoint)


def _fix_statistics(network: Network, course: Course) -> None:
    """Batches of each view have statistics of their own, but in use one set serves them all."""
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.reset_running_stats()
            module.momentum = None
    with torch.no_grad():
        for view in _CYCLE * 6:
            course.loss(network, view)
    network.eval()


def export(network: Network, file: Path) -> None:
    """As ONNX, with the weights stored as float16. Beside it, the part that only tells pages."""
    stream, free = io.BytesIO(), {0: "count", 2: "height", 3: "width"}
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 4, GLANCE, GLANCE),),
        stream,
        input_names=["views"],
        output_names=["maps", "page"],
        dynamic_axes={
            "views": free,
            "maps": {0: "count", 2: "rows", 3: "columns"},
            "page": {0: "count"},
        },
        dynamo=False,
    )
    model = onnx.load_from_string(stream.getvalue())
    for tensor in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.ndim > 1:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, file)
    glance = onnx.utils.Extractor(model).extract_model(["views"], ["page"])
    onnx.save(glance, file.with_stem(f"{file.stem}-glance"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.pages.train", description=__doc__)
    parser.add_argument("folder", type=Path, help="upright photos, searched with its subfolders")
    parser.add_argument("--models", type=Path, default=CHECKOUT / "models", help="where it goes")
    parser.add_argument("--cache", type=Path, default=Options.cache, help="for the pages")
    parser.add_argument("--start", type=Path, help="go on from a checkpoint in the cache")
    parser.add_argument("--steps", type=int, default=7000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    options.cache.mkdir(parents=True, exist_ok=True)
    stock = Stock.tuning(photos_under(options.folder))
    pages = examples(stock, "pages", _PAGES, options.seed, options.cache)
    others = examples(stock, "ordinary", _ORDINARY, options.seed, options.cache)
    pages = [page for page in pages if page.pictures]
    torch.manual_seed(options.seed)
    network = Network().to(memory_format=torch.channels_last)
    if options.start:
        network.load_state_dict(torch.load(options.start))
    fixed_from = 0 if options.start else options.steps * 3 // 4
    checkpoint = options.cache / f"prints-{options.seed}.pt"
    train(network, Course(pages, others, options.seed), options.steps, fixed_from, checkpoint)
    export(network, options.models / "prints.onnx")


if __name__ == "__main__":
    main()
