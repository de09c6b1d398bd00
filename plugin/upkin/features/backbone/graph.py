"""DINOv2-small (Oquab et al., 2023) written out as an ONNX graph and filled with its weights.

The graph takes `patches`, (1, n, 588) values from 0 to 255, and `places`, (n,) rows of the position
table. It gives the normalised tokens, (1, 1 + n, 384), after each block in `BLOCKS`.

Whatever is linear is folded into the matrix next to it: the input's mean and deviation, each
LayerNorm's shift and each LayerScale.
"""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from upkin.features.backbone.shape import BLOCKS, HEADS, PATCH, SIZES, WIDTH

Floats = NDArray[np.float32]

_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255
_CONTRIB = "com.microsoft"
# Without VNNI, x86 adds two u8 × s8 products in 16 bits. 2 × 255 × 64 is the most that fits.
WEIGHT_LIMIT = 64


def build_model(weights: Mapping[str, Floats], *, quantised: bool) -> onnx.ModelProto:
    """`weights` are the tensors of `model.safetensors`, under their own names."""
    graph = _Graph(weights, quantised)
    tokens = graph.embed()
    for block in range(1, max(BLOCKS) + 1):
        tokens = graph.block(tokens, f"encoder.layer.{block - 1}")
        if block in BLOCKS:
            gain, bias = weights["layernorm.weight"], weights["layernorm.bias"]
            graph.add("LayerNormalization", tokens, gain, bias, epsilon=1e-6, to=f"block{block}")
    declare = helper.make_tensor_value_info
    inputs = [
        declare("patches", TensorProto.FLOAT, [1, "patches", 3 * PATCH**2]),
        declare("places", TensorProto.INT64, ["patches"]),
    ]
    outputs = [declare(f"block{n}", TensorProto.FLOAT, [1, "tokens", WIDTH]) for n in BLOCKS]
    return helper.make_model(
        helper.make_graph(graph.nodes, "dinov2-small", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=10,
    )


class _Graph:
    def __init__(self, weights: Mapping[str, Floats], quantised: bool) -> None:
        self.weights = weights
        self.quantised = quantised
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], to: str = "", **options: Any) -> str:
        """Append a node, with arrays as constants, and return the name of its output."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = to or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **options))
        return output

    def embed(self) -> str:
        kernel, bias = self._layer("embeddings.patch_embeddings.projection")
        kernel = kernel.transpose(2, 3, 1, 0) / _DEVIATION[:, None]
        bias = bias - (kernel * _MEAN[:, None]).sum(axis=(0, 1, 2))
        positions = self.weights["embeddings.position_embeddings"][0]
        table = np.concatenate([_resample(positions[1:], size // PATCH) for size in SIZES])
        patches = self.add("MatMul", "patches", kernel.reshape(-1, WIDTH))
        patches = self.add("Add", patches, self.add("Gather", table + bias, "places"))
        class_token = self.weights["embeddings.cls_token"] + positions[0]
        return self.add("Concat", class_token, patches, axis=1)

    def block(self, tokens: str, name: str) -> str:
        parts = [f"{name}.attention.attention.{part}" for part in ("query", "key", "value")]
        projected = self._after_norm(tokens, f"{name}.norm1", parts)
        mixed = self.add("MultiHeadAttention", *projected, num_heads=HEADS, domain=_CONTRIB)
        mixed = self._scaled(mixed, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        tokens = self.add("Add", tokens, mixed)
        hidden = self.add("Gelu", *self._after_norm(tokens, f"{name}.norm2", [f"{name}.mlp.fc1"]))
        hidden = self._scaled(hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2")
        return self.add("Add", tokens, hidden)

    def _after_norm(self, tokens: str, norm: str, names: list[str]) -> list[str]:
        gain, shift = self._layer(norm)
        layers = [self._layer(name) for name in names]
        # Activations and weights each bear the root of a channel's unevenness, as in SmoothQuant.
        spread = (np.concatenate([matrix for matrix, _ in layers]) * gain).std(axis=0)
        share = np.sqrt(np.maximum(spread / np.median(spread), 0.05))
        normal = self.add("LayerNormalization", tokens, share, epsilon=1e-6)
        return [
            self._linear(normal, (matrix * gain / share).T, bias + matrix @ shift)
            for matrix, bias in layers
        ]

    def _scaled(self, values: str, layer: str, scale: str) -> str:
        gain = self.weights[f"{scale}.lambda1"]
        matrix, bias = self._layer(layer)
        return self._linear(values, matrix.T * gain, bias * gain)

    def _linear(self, values: str, matrix: Floats, bias: Floats) -> str:
        if not self.quantised:
            return self.add("Add", self.add("MatMul", values, matrix), bias)
        step = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / WEIGHT_LIMIT
        levels = np.rint(matrix / step).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", values, levels, step, "", bias, domain=_CONTRIB)

    def _layer(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name


def _resample(positions: Floats, side: int) -> Floats:
    """The 37 × 37 learned positions on a smaller grid. OpenCV's bicubic kernel is torch's."""
    planes = np.ascontiguousarray(positions.T).reshape(WIDTH, 37, 37)
    resized = [cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.stack(resized, axis=-1).reshape(-1, WIDTH).astype(np.float32)
