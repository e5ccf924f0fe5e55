"""A two-way LSTM and its decoder as an 8-bit ONNX graph.

ONNX Runtime's 8-bit operators take their scale from the smallest and largest value in a group
of windows, which would make a text's result depend on its neighbours. So the inputs and the
states each get two anchor units that sit at the two bounds, and the scale never changes.
"""

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from medner.arrays import Floats
from medner.model.decoders import SoftmaxDecoder
from medner.model.encoders.rnn import RnnEncoder
from medner.model.network import Network
from medner.model.onnx_backend import ANCHORS

_ONNX_GATES = [0, 3, 1, 2]  # input, output, forget, cell, from torch's input, forget, cell, output
_SATURATED = 30.0
_LARGEST_WEIGHT = 63  # with all 8 bits, sums overflow on processors that lack VNNI
_SIGNS = np.array([1, -1], np.float32)


def can_export(network: Network) -> bool:
    encoder, decoder = network.encoder, network.decoder
    return (
        isinstance(encoder, RnnEncoder)
        and isinstance(encoder.backward, nn.LSTM)
        and encoder.embeddings.is_plain_sum
        and isinstance(decoder, SoftmaxDecoder)
        and decoder.hidden is not None
    )


def export(network: Network) -> bytes:
    """The graph from summed embeddings and lengths to tag scores."""
    encoder, decoder = network.encoder, network.decoder
    assert isinstance(encoder, RnnEncoder) and isinstance(decoder, SoftmaxDecoder)
    assert isinstance(encoder.onward, nn.LSTM) and isinstance(encoder.backward, nn.LSTM)
    assert decoder.hidden is not None
    units = encoder.width // 2 + ANCHORS
    inputs, states, biases = map(
        np.stack, zip(*map(_anchored, (encoder.onward, encoder.backward)), strict=True)
    )
    hidden = _array(decoder.hidden.weight).T.reshape(2, units - ANCHORS, -1)
    hidden = np.pad(hidden, ((0, 0), (0, ANCHORS), (0, 0))).reshape(2 * units, -1)
    first_state = np.pad(_SIGNS, (units - ANCHORS, 0))
    constants = {
        **_quantised("w", inputs),
        **_quantised("r", states),
        **_quantised("hidden", hidden),
        "bias": biases,
        "hidden_bias": _array(decoder.hidden.bias),
        "output": _array(decoder.weight.flatten(0, 1)).T,
        "output_bias": _array(decoder.bias.flatten()),
        "state": np.tile(first_state, (2, 1, 1)),
        "cell": np.tile(first_state * _SATURATED, (2, 1, 1)),
        "one": np.array([1]),
        "rows": np.array([-1, 2 * units]),
    }
    node = helper.make_node
    nodes = [
        node("Shape", ["lengths"], ["count"]),
        node("Concat", ["count", "one"], ["shape"], axis=0),
        node("Expand", ["state", "shape"], ["states"]),
        node("Expand", ["cell", "shape"], ["cells"]),
        node(
            "DynamicQuantizeLSTM",
            [
                *("inputs", "w", "r", "bias", "lengths", "states", "cells", ""),
                *("w_scale", "w_zero", "r_scale", "r_zero"),
            ],
            ["by_direction"],
            domain="com.microsoft",
            direction="bidirectional",
            hidden_size=units,
        ),
        node("Transpose", ["by_direction"], ["by_window"], perm=[0, 2, 1, 3]),
        node("Reshape", ["by_window", "rows"], ["encoded"]),
        node(
            "DynamicQuantizeMatMul",
            ["encoded", "hidden", "hidden_scale", "hidden_zero", "hidden_bias"],
            ["linear"],
            domain="com.microsoft",
        ),
        node("Relu", ["linear"], ["active"]),
        node("Gemm", ["active", "output", "output_bias"], ["scores"]),
    ]
    graph = helper.make_graph(
        nodes,
        "tagger",
        [
            helper.make_tensor_value_info("inputs", TensorProto.FLOAT, [None, None, None]),
            helper.make_tensor_value_info("lengths", TensorProto.INT32, [None]),
        ],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [None, None])],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def _anchored(lstm: nn.LSTM) -> tuple[Floats, Floats, Floats]:
    """One direction's input weights, state weights and biases, in ONNX's layout."""

    def weights(name: str) -> Floats:
        gates = _array(lstm.get_parameter(name)).reshape(4, lstm.hidden_size, -1)[_ONNX_GATES]
        padded = np.pad(gates, ((0, 0), (0, ANCHORS), (0, ANCHORS)))
        return padded.reshape(-1, padded.shape[2]).T

    bias = _array(lstm.get_parameter("bias_ih_l0") + lstm.get_parameter("bias_hh_l0"))
    # An anchor's gates are wide open, and its cell only ever grows in its own direction.
    anchors = _SATURATED * np.stack([*np.ones((3, ANCHORS), np.float32), _SIGNS])
    bias = np.hstack([bias.reshape(4, -1)[_ONNX_GATES], anchors]).ravel()
    return weights("weight_ih_l0"), weights("weight_hh_l0"), np.pad(bias, (0, len(bias)))


def _quantised(name: str, weights: Floats) -> dict[str, NDArray[np.generic]]:
    """Whole-number weights, with a scale for each output."""
    scale = np.maximum(np.abs(weights).max(-2), 1e-8) / _LARGEST_WEIGHT
    return {
        name: np.round(weights / scale[..., None, :]).astype(np.int8),
        f"{name}_scale": scale.astype(np.float32),
        f"{name}_zero": np.zeros(scale.shape, np.int8),
    }


def _array(tensor: Tensor) -> Floats:
    return np.asarray(tensor.detach().cpu())
