"""The network that finds prints, in PyTorch: MobileNetV4's small encoder under a feature pyramid.

Qin et al., "MobileNetV4: Universal Models for the Mobile Ecosystem", 2024. The encoder starts from
timm's ImageNet weights, and takes its shape from them.
"""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from upkin.prints.views import MAPS

_WEIGHTS = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
_BLOCKS = (2, 2, 6, 4)
"""Of each stage. The last two of the fourth are left out."""


class _Convolution(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if (
            self.groups > 1
            and self.stride[0] > 1
            and x.requires_grad
            and not torch.jit.is_tracing()
        ):
            # The same result, but a strided depthwise gradient is ten times slower on a CPU.
            whole = functional.conv2d(x, self.weight, None, 1, self.padding, 1, self.groups)
            return functional.max_pool2d(whole, 1, 2)
        return super().forward(x)


def _layer(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    convolution = _Convolution(
        inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _pretrained(weights: dict[str, Tensor], conv: str, norm: str, stride: int) -> nn.Sequential:
    kernel = weights[f"{conv}.weight"]
    groups = len(kernel) if kernel.shape[1] == 1 else 1
    layer = _layer(kernel.shape[1] * groups, len(kernel), kernel.shape[2], stride, groups)
    layer[0].load_state_dict({"weight": kernel})
    layer[0].requires_grad_(groups == 1)  # depthwise gradients would double the time on a CPU
    layer[1].load_state_dict({key: weights[f"{norm}.{key}"] for key in layer[1].state_dict()})
    return layer


class _Bottleneck(nn.Module):
    def __init__(self, weights: dict[str, Tensor], name: str, stride: int) -> None:
        super().__init__()
        self.adds = stride == 1
        self.layers = nn.Sequential()
        for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj"):
            if f"{name}.{part}.conv.weight" in weights:
                step = stride if part == "dw_mid" else 1
                layer = _pretrained(weights, f"{name}.{part}.conv", f"{name}.{part}.bn", step)
                self.layers.append(layer if part in ("pw_exp", "dw_mid") else layer[:2])

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x) if self.adds else self.layers(x)


class Network(nn.Module):
    """From `views.planes` to the log odds of `MAPS`, and of the view being a page."""

    def __init__(self) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(_WEIGHTS, "model.safetensors", revision=_REVISION))
        stem = _pretrained(weights, "conv_stem", "bn1", 2).eval()
        self.stem = nn.utils.fuse_conv_bn_eval(stem[0], stem[1]).requires_grad_(False)
        self.encoder = nn.ModuleList()
        for stage, count in enumerate(_BLOCKS):
            blocks = nn.Sequential()
            for block in range(count):
                name, stride = f"blocks.{stage}.{block}", 1 if block else 2
                if stage < 2:
                    blocks.append(_pretrained(weights, f"{name}.conv", f"{name}.bn1", stride))
                else:
                    blocks.append(_Bottleneck(weights, name, stride))
            self.encoder.append(blocks)
        self.summary = _layer(128, 192, 1)
        self.page = nn.Linear(192, 1)
        self.context = nn.Linear(192, 64)
        self.sideways = nn.ModuleList(
            nn.Conv2d(n + 1, m, 1) for n, m in ((128, 64), (96, 64), (64, 48), (32, 16))
        )
        self.merges = nn.ModuleList(
            [
                _layer(64, 64, 3),
                _layer(64, 48, 3),
                nn.Sequential(_layer(48, 32, 3), _layer(32, 16, 3)),
                _layer(16, 16, 3),
            ]
        )
        self.maps = nn.Conv2d(16, len(MAPS) * 4, 3, padding=1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x, mark, levels = self.stem(x[:, :3]).relu_(), x[:, 3:, ::2, ::2], []
        for stage in self.encoder:
            x, mark = stage(x), functional.avg_pool2d(mark, 2)
            levels.append((x, mark))
        summary = self.summary(x).mean((2, 3))
        y = self.context(summary)[..., None, None]
        for number, (sideways, merge) in enumerate(zip(self.sideways, self.merges, strict=True)):
            if number:
                y = functional.interpolate(y, scale_factor=2.0, mode="nearest")
            x, mark = levels[-1 - number]
            y = merge(sideways(torch.cat([x, mark.to(x.dtype)], 1)) + y)
        return functional.pixel_shuffle(self.maps(y), 2), self.page(summary)[:, 0]
