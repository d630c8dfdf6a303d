"""The skl2onnx converter that serves all our estimators, and the model file around its graph."""

from collections.abc import Sequence
from typing import Any

import skl2onnx
from skl2onnx.common.data_types import DoubleTensorType

from fielddaemon_models.base import Estimator
from fielddaemon_models.chain import Chain
from fielddaemon_models.graph.draft import OPSETS, finished
from fielddaemon_models.graph.emit import Emitter
from fielddaemon_models.graph.tensor import Input, Tensor
from fielddaemon_models.preprocessing import EncodeFactors
from fielddaemon_models.recipes.methods import METHODS
from fielddaemon_models.runtime import info as layout


def register(*classes: type[Estimator]) -> None:
    """Let skl2onnx convert these estimators wherever it meets them, in a `Pipeline` too."""
    for each in classes:
        skl2onnx.update_registered_converter(each, f"Fielddaemon{each.__name__}", _shape, _convert)


def _trace(operator: Any) -> Tensor:
    estimator = operator.raw_operator
    traced: Tensor = estimator.forward(Input(estimator.n_features_in_))
    return traced


def _shape(operator: Any) -> None:
    operator.outputs[0].type = DoubleTensorType([None, _trace(operator).width])


def _convert(scope: Any, operator: Any, container: Any) -> None:
    emitter = Emitter(container, scope.get_unique_variable_name("t") + "_")
    (name,) = emitter.emit(operator.inputs[0].full_name, [_trace(operator)])
    emitter.node("Identity", name, output=operator.outputs[0].full_name)


def model_file(estimator: Estimator, outputs: Sequence[Tensor], info: layout.ModelInfo) -> bytes:
    """The sealed file, whose graph gives one number a row for each of the traced `outputs`."""

    def declare(scope: Any, model: Estimator, inputs: Any, custom_parsers: Any = None) -> Any:
        operator = scope.declare_local_operator("FielddaemonModel", model)
        operator.inputs = inputs
        for name in layout.OUTPUTS:
            operator.outputs.append(scope.declare_local_variable(name, DoubleTensorType([None])))
        return list(operator.outputs)

    def convert(scope: Any, operator: Any, container: Any) -> None:
        emitter = Emitter(container, "t")
        names = emitter.emit(operator.inputs[0].full_name, outputs)
        for name, output in zip(names, operator.outputs, strict=True):
            emitter.flatten(name, output.full_name)

    kind = type(estimator)
    graph = skl2onnx.convert_sklearn(
        estimator,
        name="fielddaemon",
        initial_types=[
            ("factors" if info.factors else "reflectance", DoubleTensorType([None, estimator.n_features_in_]))
        ],
        target_opset=OPSETS,
        custom_parsers={kind: declare},
        custom_conversion_functions={kind: convert},
        custom_shape_calculators={kind: lambda operator: None},
        model_optim=False,
    )
    return finished(graph, [info])


register(Chain, EncodeFactors, *METHODS.values())
