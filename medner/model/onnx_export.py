"""The matrix products of a two-way LSTM and its decoder, as 8-bit ONNX graphs."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from medner.arrays import Floats
from medner.model.decoders import SoftmaxDecoder
from medner.model.encoders.rnn import RnnEncoder
from medner.model.network import Network
from medner.model.onnx_backend import INPUT_BOUND, ONE, ZERO, padded
from medner.model.saved import DECODER_GRAPH, GATES_GRAPH

_LARGEST_WEIGHT = 63  # with all 8 bits, sums overflow on processors that lack VNNI


def export(network: Network) -> dict[str, bytes]:
    """The graphs by file name, or none if the network is not of the kind that has them."""
    encoder, decoder = network.encoder, network.decoder
    if not (
        isinstance(encoder, RnnEncoder)
        and isinstance(encoder.onward, nn.LSTM)
        and isinstance(encoder.backward, nn.LSTM)
        and encoder.embeddings.is_plain_sum
        and isinstance(decoder, SoftmaxDecoder)
        and decoder.hidden is not None
    ):
        return {}
    return {
        GATES_GRAPH: _gates_graph(encoder.onward, encoder.backward),
        DECODER_GRAPH: _decoder_graph(decoder.hidden, decoder.weight, decoder.bias),
    }


def _gates_graph(*lstms: nn.LSTM) -> bytes:
    """Each direction's whole-number sums, and the scales and biases that make gates of them."""
    products = [_quantised(*_gate_weights(lstm)) for lstm in lstms]
    weights, scales, biases = map(np.stack, zip(*products, strict=True))
    nodes = [helper.make_node("Identity", ["stacked"], ["scales_and_biases"])]
    constants = {"stacked": np.stack([scales, biases])}
    for way, own in enumerate(weights):
        names = [f"operands{way}", f"weights{way}"]
        nodes.append(helper.make_node("MatMulInteger", names, [f"sums{way}"]))
        constants[f"weights{way}"] = own
    inputs = {f"operands{way}": len(own) for way, own in enumerate(weights)}
    outputs = dict.fromkeys(("sums0", "sums1"), TensorProto.INT32)
    return _serialised(nodes, constants, inputs, outputs | {"scales_and_biases": TensorProto.FLOAT})


def _decoder_graph(hidden: nn.Linear, weight: Tensor, bias: Tensor) -> bytes:
    from_states = _padded_blocks(_array(hidden.weight).T, 2)
    weights, scales, biases = _quantised(from_states, _array(hidden.bias))
    constants: dict[str, np.ndarray] = {
        "weights": weights,
        "one": np.ones((), np.float32),
        "scales": scales,
        "biases": biases,
        "output": _array(weight.flatten(0, 1)).T,
        "output_biases": _array(bias.flatten()),
    }
    product = ["states", "weights", "one", "scales", "", "", "biases"]
    nodes = [
        helper.make_node("MatMulIntegerToFloat", product, ["linear"], domain="com.microsoft"),
        helper.make_node("Relu", ["linear"], ["active"]),
        helper.make_node("Gemm", ["active", "output", "output_biases"], ["scores"]),
    ]
    return _serialised(nodes, constants, {"states": len(weights)}, {"scores": TensorProto.FLOAT})


def _quantised(weights: Floats, bias: Floats) -> tuple[NDArray[np.int8], Floats, Floats]:
    """Whole-number weights for bytes that stand for -1 to 1, and each output's scale and bias."""
    step = np.maximum(np.abs(weights).max(0), 1e-8) / _LARGEST_WEIGHT
    whole = np.round(weights / step)
    return whole.astype(np.int8), step / ONE, bias - ZERO * whole.sum(0) * step / ONE


def _serialised(
    nodes: list[NodeProto],
    constants: Mapping[str, np.ndarray],
    input_widths: Mapping[str, int],
    output_types: Mapping[str, int],
) -> bytes:
    value = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "tagger",
        [value(name, TensorProto.UINT8, [None, width]) for name, width in input_widths.items()],
        [value(name, kind, None) for name, kind in output_types.items()],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def _gate_weights(lstm: nn.LSTM) -> tuple[Floats, Floats]:
    """From the inputs and then the state to the four gates, and the gates' biases."""
    from_input, from_state, *biases = map(_array, lstm.parameters())
    rows = np.vstack(
        [_padded_blocks(INPUT_BOUND * from_input.T, 1), _padded_blocks(from_state.T, 1)]
    )
    return _padded_blocks(rows.T, 4).T, _padded_blocks(np.add(*biases)[:, None], 4).ravel()


def _padded_blocks(matrix: Floats, blocks: int) -> Floats:
    """With rows of zeros after each of some equal blocks of rows, to fill whole vectors."""
    parts = matrix.reshape(blocks, -1, matrix.shape[1])
    extra = padded(parts.shape[1]) - parts.shape[1]
    return np.pad(parts, ((0, 0), (0, extra), (0, 0))).reshape(-1, matrix.shape[1])


def _array(tensor: Tensor) -> Floats:
    return np.asarray(tensor.detach().cpu())
