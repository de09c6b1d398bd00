"""Store what the reference implementation of DINOv2 makes of a test picture, for the tests.

Needs torch and transformers, which Upkin itself does not:

    PYTHONPATH=plugin python -m tools.backbone_reference
"""

from pathlib import Path

import numpy as np
import torch
from transformers import Dinov2Model

from upkin.features.backbone.shape import BLOCKS, REPOSITORY, REVISION, SIZES

TARGET = Path(__file__).resolve().parent.parent / "tests/features/backbone/reference.npz"
_EVERY = 24  # of the tokens; all of them would take megabytes


def picture(size: int) -> np.ndarray:
    """A sun over striped hills, in whole numbers so that it is the same on every machine."""
    y, x = np.mgrid[:size, :size] * 224 // size
    sky = np.stack([90 + y // 2, 140 + y // 3, 250 - y // 4], axis=-1)
    hills = np.stack([40 + (x + 2 * y) % 23 * 3, 90 + x // 3, 30 + y % 17 * 2], axis=-1)
    scene = np.where((y > 110 + abs(x % 150 - 75) // 2)[..., None], hills, sky)
    scene[(x - 160) ** 2 + (y - 50) ** 2 < 600] = (255, 230, 90)
    return scene.astype(np.uint8)


def main() -> None:
    model = Dinov2Model.from_pretrained(REPOSITORY, revision=REVISION).eval()
    stored = {}
    for size in SIZES:
        pixels = picture(size)
        normal = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        batch = torch.tensor(normal, dtype=torch.float32).permute(2, 0, 1)[None]
        with torch.no_grad():
            states = model(batch, output_hidden_states=True).hidden_states
            tokens = torch.cat([model.layernorm(states[block]) for block in BLOCKS]).numpy()
        stored[f"picture{size}"] = pixels
        stored[f"tokens{size}"] = tokens[:, ::_EVERY].astype(np.float16)
    np.savez_compressed(TARGET, allow_pickle=False, every=_EVERY, **stored)


if __name__ == "__main__":
    main()
