"""imagededup's CNN on the images of a folder: `python imagededup_cnn.py FOLDER OUT.npy`.

Run it with a Python that has `imagededup` and `timm`. It imports nothing of Upkin, so torch can
stay in an environment of its own. It saves one row for each file, in the order of their names,
and prints the CPU seconds that encoding took on one thread.

The network, its cut and the preprocessing are imagededup's default, MobileNetV3-Small. The ImageNet
weights are timm's, from huggingface.co, in place of torchvision's.
"""

import sys
import time
from pathlib import Path

import numpy as np

WEIGHTS = "mobilenetv3_small_100.lamb_in1k"


def main(folder: Path, out: Path) -> None:
    import timm
    import torch
    from imagededup.methods import CNN
    from imagededup.utils import CustomModel
    from imagededup.utils.models import MobilenetV3

    torch.set_num_threads(1)
    whole = timm.create_model(WEIGHTS, pretrained=True)
    network = torch.nn.Sequential(
        whole.conv_stem, whole.bn1, whole.blocks, torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()
    )
    model = CustomModel(WEIGHTS, network.eval(), MobilenetV3.transform)
    encoder = CNN(verbose=False, model_config=model)
    start = time.process_time()
    encodings = encoder.encode_images(folder)
    print(time.process_time() - start)
    np.save(out, np.stack([encodings[name] for name in sorted(encodings)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
