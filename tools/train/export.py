"""An engine's scikit-learn pipeline as one ONNX model, through skl2onnx."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper
from skl2onnx import convert_sklearn, update_registered_converter
from skl2onnx.common.data_types import FloatTensorType
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from tools.train.projections import CoarseComponents, Discriminants
from tools.train.svms import CalibratedSvms

_OPSET = 18


def to_onnx(pipeline: Pipeline) -> bytes:
    """The model takes `features`, (n, values), and gives `log_odds`, (n, SVMs)."""
    model = convert_sklearn(
        pipeline,
        "orientation",
        initial_types=[("features", FloatTensorType([None, pipeline.n_features_in_]))],
        final_types=[("log_odds", FloatTensorType([None, len(pipeline[-1].pairs)]))],
        target_opset=_OPSET,
    )
    model.opset_import.sort(key=lambda opset: opset.domain)  # skl2onnx takes them from a set
    return model.SerializeToString()


def _adder(scope: Any, container: Any) -> Callable[..., str]:
    """A function that appends a node, with arrays as constants, and names its output."""

    def constant(array: np.ndarray) -> str:
        name = scope.get_unique_variable_name("constant")
        container.initializers.append(numpy_helper.from_array(array, name))
        return name

    def add(operator: str, *inputs: str | np.ndarray, output: str = "", **options: Any) -> str:
        output = output or scope.get_unique_variable_name(operator.lower())
        names = [item if isinstance(item, str) else constant(item) for item in inputs]
        node = scope.get_unique_operator_name(operator)
        container.add_node(operator, names, output, op_version=_OPSET, name=node, **options)
        return output

    return add


def _log_odds(add: Callable[..., str], features: str, svm: SVC, platt: LogisticRegression) -> str:
    """The RBF kernel as MatMul and Exp, since onnxruntime's own SVM operator is a scalar loop.

    The support vectors are stored in half precision, which halves the file.
    """
    vectors = svm.support_vectors_.astype(np.float16)
    slope, offset = platt.coef_.item(), platt.intercept_.item()
    half_lengths = (vectors.astype(np.float32) ** 2).sum(axis=1) / 2
    products = add("MatMul", features, add("Cast", vectors.T, to=TensorProto.FLOAT))
    own = add("Mul", add("ReduceSumSquare", features, np.array([1], np.int64)), _floats([0.5]))
    nearness = add("Sub", add("Sub", products, half_lengths), own)  # -‖x - v‖² / 2
    kernel = add("Exp", add("Mul", nearness, _floats([2 * svm.gamma])))
    weighted = add("MatMul", kernel, _floats(svm.dual_coef_.T * slope))
    return add("Add", weighted, _floats(svm.intercept_ * slope + offset))


def _floats(values: Any) -> np.ndarray:
    return np.array(values, np.float32)


def _convert_svms(scope: Any, operator: Any, container: Any) -> None:
    add, features = _adder(scope, container), operator.inputs[0].full_name
    columns = [_log_odds(add, features, *pair) for pair in operator.raw_operator.pairs]
    add("Concat", *columns, axis=1, output=operator.outputs[0].full_name)


def _convert_projection(scope: Any, operator: Any, container: Any) -> None:
    add, features = _adder(scope, container), operator.inputs[0].full_name
    add("MatMul", features, operator.raw_operator.matrix_, output=operator.outputs[0].full_name)


def _shape_of_svms(operator: Any) -> None:
    operator.outputs[0].type = FloatTensorType([None, len(operator.raw_operator.pairs)])


def _shape_of_projection(operator: Any) -> None:
    operator.outputs[0].type = FloatTensorType([None, operator.raw_operator.matrix_.shape[1]])


update_registered_converter(CalibratedSvms, "CalibratedSvms", _shape_of_svms, _convert_svms)
for _kind in (CoarseComponents, Discriminants):
    update_registered_converter(_kind, _kind.__name__, _shape_of_projection, _convert_projection)
