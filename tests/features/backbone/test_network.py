"""The stored outputs come from transformers' Dinov2Model, by tools/backbone_reference.py."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file

from upkin.features import runtime
from upkin.features.backbone.graph import build_model
from upkin.features.backbone.network import Backbone
from upkin.features.backbone.shape import SIZES
from upkin.features.backbone.weights import prepare


@pytest.fixture(scope="module")
def reference():
    return dict(np.load(Path(__file__).with_name("reference.npz")))


@pytest.fixture(scope="module")
def backbone():
    return Backbone(prepare())


def tokens(backbone, reference, size):
    ours = backbone.look(reference[f"picture{size}"], size).tokens[:, :: reference["every"]]
    return ours, reference[f"tokens{size}"].astype(np.float32)


def test_the_float_graph_is_the_reference_implementation(weights_file, reference):
    exact = Backbone(build_model(load_file(weights_file), quantised=False).SerializeToString())
    for size in SIZES:
        np.testing.assert_allclose(*tokens(exact, reference, size), atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("size", SIZES)
def test_the_int8_model_stays_close_to_it(backbone, reference, size):
    ours, theirs = tokens(backbone, reference, size)
    lengths = np.linalg.norm(ours, axis=2) * np.linalg.norm(theirs, axis=2)
    assert ((ours * theirs).sum(axis=2) / lengths).mean(axis=1).min() > 0.93


def test_int8_products_cannot_saturate_without_vnni(weights_file):
    model = build_model(load_file(weights_file), quantised=True)
    arrays = map(onnx.numpy_helper.to_array, model.graph.initializer)
    largest = max(
        np.abs(array.astype(np.int16)).max() for array in arrays if array.dtype == np.int8
    )
    assert 2 * 255 * int(largest) < 2**15


def test_the_frames_shape_does_not_reach_the_network(backbone, reference):
    square = reference["picture168"]
    wide, tall = square.repeat(2, axis=1), square.repeat(2, axis=0)
    assert np.array_equal(backbone.look(wide).embedding, backbone.look(tall).embedding)
    assert backbone.look(wide).embedding.shape == (768,)


def test_only_local_providers_that_the_user_chose_accelerate(monkeypatch):
    stock = ["CoreMLExecutionProvider", "AzureExecutionProvider", "CPUExecutionProvider"]
    for extra in ([], ["CUDAExecutionProvider"]):
        monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", (extra + stock).copy)
        assert runtime.accelerators() == extra
