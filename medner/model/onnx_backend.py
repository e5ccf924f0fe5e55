"""Inference for small two-way LSTMs on the CPU: 8-bit arithmetic, and no torch.

ONNX Runtime multiplies the matrices, and a compiled loop works the gates. That is twice as fast
as ONNX Runtime's own 8-bit LSTM, whose scales would also make a text's result depend on the
other texts of its group. Here the scales are fixed, because inputs and states are bounded.
"""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from medner.arrays import Floats, Ints, kernel, offsets_of, vector_kernel
from medner.errors import UsageError
from medner.model.features import FeatureIds
from medner.model.saved import DECODER_GRAPH, GATES_GRAPH, SavedModel
from medner.model.viterbi import Tagging, decode
from medner.model.windows import Windows, group_by_length
from medner.spans import Spans

Bytes = NDArray[np.uint8]

INPUT_BOUND = 3.0
"""A recurrent encoder clips its inputs to this."""

ZERO, ONE = 128, 127
"""The byte for 0, and how much higher the byte for a value's bound is."""

VECTOR = 32
"""Loops are quickest over a multiple of so many units or windows."""

_BUDGET = 8_192
_FRACTION_BITS = 4  # of the embedding table, beyond the bytes that its rows are summed into


class OnnxBackend:
    def __init__(self, model: SavedModel) -> None:
        self._gates = _session(model.folder / GATES_GRAPH)
        self._decoder = _session(model.folder / DECODER_GRAPH)
        self._units = self._decoder.get_inputs()[0].shape[1] // 2
        nothing = {i.name: np.zeros((1, i.shape[1]), np.uint8) for i in self._gates.get_inputs()}
        self._scales, self._biases = self._gates.run(["scales_and_biases"], nothing)[0]
        table = model.tensor("encoder.embeddings.table.weight")
        table *= (ONE << _FRACTION_BITS) / INPUT_BOUND
        self._table = np.zeros((len(table), padded(table.shape[1])), np.int16)
        self._table[:, : table.shape[1]] = np.rint(table, out=table)
        self._first_rows = offsets_of(np.array(model.features.sizes))
        self._transitions, self._scheme = model.transitions, model.scheme

    def tag(self, ids: FeatureIds, windows: Windows, out: Tagging) -> None:
        for rows in group_by_length(windows.read.length, _BUDGET, multiple=VECTOR):
            group = windows[rows]
            states = self._encode(ids, group.read).reshape(-1, 2 * self._units)
            (scores,) = self._decoder.run(["scores"], {"states": states})
            scores = scores.reshape(-1, len(rows), *self._scheme.shape)
            decode(scores, group, self._transitions, self._scheme.type_counts, out)

    def _encode(self, ids: FeatureIds, windows: Spans) -> Bytes:
        """The states by step, window, direction and unit."""
        lengths = windows.length
        inputs = _embed(self._table, self._first_rows, ids, windows.start, lengths)
        steps, count, width = inputs.shape
        states = np.full((steps, count, 2, self._units), ZERO, np.uint8)
        cells = np.zeros((2, count, self._units), np.float32)
        gates = np.empty(4 * self._units, np.float32)
        # ONNX Runtime reads and writes these two in place, which makes a step's calls cheap.
        operands = np.full((2, count, width + self._units), ZERO, np.uint8)
        sums = np.empty((2, count, 4 * self._units), np.int32)
        binding = self._gates.io_binding()
        for way in range(2):
            binding.bind_cpu_input(f"operands{way}", operands[way])
            place = sums[way].shape, sums[way].ctypes.data
            binding.bind_output(f"sums{way}", "cpu", 0, np.int32, *place)
        for step in range(steps):
            _load_inputs(inputs, lengths, step, operands)
            self._gates.run_with_iobinding(binding)
            _work_gates(
                sums, self._scales, self._biases, lengths, step, gates, cells, operands, states
            )
        return states


def padded(units: int) -> int:
    return -(-units // VECTOR) * VECTOR


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # workers are processes
    options.enable_mem_pattern = False  # it would keep a plan for every shape
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        raise UsageError(f"{path} is damaged. Copy the model again.") from error


@kernel
def _embed(
    table: NDArray[np.int16], first_rows: Ints, ids: FeatureIds, start: Ints, lengths: Ints
) -> Bytes:
    """The clipped sum of each character's vectors, by step, window and unit."""
    width = table.shape[1]
    inputs = np.empty((lengths.max(), len(start), width), np.uint8)
    total = np.empty(width, np.int32)
    for window in range(len(start)):
        for step in range(lengths[window]):
            total[:] = 1 << _FRACTION_BITS - 1
            for feature in range(ids.shape[1]):
                row = first_rows[feature] + ids[start[window] + step, feature]
                for unit in range(width):
                    total[unit] += table[row, unit]
            for unit in range(width):
                inputs[step, window, unit] = ZERO + min(
                    max(total[unit] >> _FRACTION_BITS, -ONE), ONE
                )
    return inputs


@vector_kernel
def _load_inputs(inputs: Bytes, lengths: Ints, step: int, operands: Bytes) -> None:
    for window in range(len(lengths)):
        if step < lengths[window]:
            for way, at in enumerate((step, lengths[window] - 1 - step)):
                for unit in range(inputs.shape[2]):
                    operands[way, window, unit] = inputs[at, window, unit]


@vector_kernel
def _work_gates(
    sums: NDArray[np.int32],
    scales: Floats,
    biases: Floats,
    lengths: Ints,
    step: int,
    gates: Floats,
    cells: Floats,
    operands: Bytes,
    states: Bytes,
) -> None:
    """One step of the LSTM. Each new state goes to `states`, and after the inputs in `operands`."""
    units = cells.shape[2]
    admit, keep, content, show = gates, gates[units:], gates[2 * units :], gates[3 * units :]
    for window in range(len(lengths)):
        if step < lengths[window]:
            for way, at in enumerate((step, lengths[window] - 1 - step)):
                cell, state = cells[way, window], states[at, window, way]
                operand = operands[way, window, -units:]
                for n in range(len(gates)):
                    gates[n] = np.float32(sums[way, window, n]) * scales[way, n] + biases[way, n]
                for n in range(units):
                    cell[n] = _sigmoid(keep[n]) * cell[n] + _sigmoid(admit[n]) * _tanh(content[n])
                for n in range(units):
                    value = _sigmoid(show[n]) * _tanh(cell[n]) * np.float32(ONE)
                    state[n] = operand[n] = np.int32(value + np.float32(ZERO + 0.5))


@vector_kernel
def _tanh(x: np.float32) -> np.float32:
    """A Padé approximant, within a sixth of a state's smallest step."""
    x = min(max(x, np.float32(-3.64)), np.float32(3.64))
    square = x * x
    above = (square + np.float32(105)) * square + np.float32(945)
    return x * above / ((np.float32(15) * square + np.float32(420)) * square + np.float32(945))


@vector_kernel
def _sigmoid(x: np.float32) -> np.float32:
    half = np.float32(0.5)
    return half * _tanh(half * x) + half
