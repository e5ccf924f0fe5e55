"""The matrix products of a two-way LSTM and its decoder, as 8-bit ONNX graphs."""

import numpy as np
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
    gates = _Graph()
    for way, lstm in enumerate((encoder.onward, encoder.backward)):
        gates.add_product(f"operands{way}", f"gates{way}", *_gate_weights(lstm))

    scores = _Graph()
    hidden = _padded_blocks(_array(decoder.hidden.weight).T, 2)
    scores.add_product("states", "linear", hidden, _array(decoder.hidden.bias))
    output = scores.constants(
        _array(decoder.weight.flatten(0, 1)).T, _array(decoder.bias.flatten())
    )
    scores.nodes += [
        helper.make_node("Relu", ["linear"], ["active"]),
        helper.make_node("Gemm", ["active", *output], ["scores"]),
    ]
    return {
        GATES_GRAPH: gates.serialised("gates0", "gates1"),
        DECODER_GRAPH: scores.serialised("scores"),
    }


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self._inputs: dict[str, int] = {}
        self._constants: list[TensorProto] = []

    def constants(self, *arrays: np.ndarray) -> list[str]:
        names = [f"constant{len(self._constants) + n}" for n in range(len(arrays))]
        self._constants += map(numpy_helper.from_array, arrays, names)
        return names

    def add_product(self, source: str, target: str, weights: Floats, bias: Floats) -> None:
        """Bytes that stand for -1 to 1, times whole-number weights with a scale for each output."""
        scale = np.maximum(np.abs(weights).max(0), 1e-8) / _LARGEST_WEIGHT
        whole = np.round(weights / scale).astype(np.int8)
        byte_scale, byte_zero = np.array(1 / ONE, np.float32), np.array(ZERO, np.uint8)
        rest = self.constants(whole, byte_scale, scale, byte_zero, np.zeros((), np.int8), bias)
        product = "MatMulIntegerToFloat"
        self.nodes.append(
            helper.make_node(product, [source, *rest], [target], domain="com.microsoft")
        )
        self._inputs[source] = len(weights)

    def serialised(self, *outputs: str) -> bytes:
        value = helper.make_tensor_value_info
        graph = helper.make_graph(
            self.nodes,
            "tagger",
            [value(name, TensorProto.UINT8, [None, width]) for name, width in self._inputs.items()],
            [value(name, TensorProto.FLOAT, [None, None]) for name in outputs],
            self._constants,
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
