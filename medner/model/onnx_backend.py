"""Inference for small two-way LSTMs on the CPU: 8-bit arithmetic, and no torch.

ONNX Runtime multiplies the matrices, and a compiled loop works the gates. That is twice as fast
as ONNX Runtime's own 8-bit LSTM, whose scales would also make a text's result depend on the
other texts of its group. Here the scales are fixed, because inputs and states are bounded.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from medner.arrays import Floats, Ints, kernel, offsets_of, vector_kernel
from medner.batch import Batch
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

_UNITS_A_VECTOR, _WINDOWS_A_VECTOR = 16, 32
"""Loops are quickest over a multiple of so many."""

_BUDGET = 16_384
_DECODED_AT_ONCE = 1_024  # characters, whose hidden units then stay in the cache
_FRACTION_BITS = 4  # of the embedding table, beyond the bytes that its rows are summed into


class OnnxBackend:
    def __init__(self, model: SavedModel) -> None:
        self._gates = _session(model.folder / GATES_GRAPH)
        self._decoder = _session(model.folder / DECODER_GRAPH)
        self._units = self._decoder.get_inputs()[0].shape[1] // 2
        nothing = {i.name: np.zeros((1, i.shape[1]), np.uint8) for i in self._gates.get_inputs()}
        (numbers,) = self._gates.run(["scales_and_biases"], nothing)
        halves = np.array([0.5, 0.5, 1, 0.5], np.float32).repeat(self._units)  # see _share
        self._scales, self._biases = numbers * halves
        table = model.tensor("encoder.embeddings.table.weight")
        table *= (ONE << _FRACTION_BITS) / INPUT_BOUND
        width = self._gates.get_inputs()[0].shape[1] - self._units
        self._table = np.zeros((len(table), width), np.int16)
        self._table[:, : table.shape[1]] = np.rint(table, out=table)
        self._first_rows = offsets_of(np.array(model.features.sizes))
        self._features, self._scheme = model.features, model.scheme
        self._transitions = model.transitions

    def tag(self, batch: Batch, windows: Windows, out: Tagging) -> None:
        for group, scores in self.scores(batch, windows):
            decode(scores, group, self._transitions, self._scheme.type_counts, out)

    def scores(self, batch: Batch, windows: Windows) -> Iterator[tuple[Windows, Floats]]:
        """Groups of windows, and their scores by step, window, layer and tag."""
        ids = self._features(batch)
        for rows in group_by_length(windows.read.length, _BUDGET, multiple=_WINDOWS_A_VECTOR):
            group = windows[rows]
            yield group, self._decoded(self._encode(ids, group.read))

    def _encode(self, ids: FeatureIds, windows: Spans) -> Bytes:
        """The states by step, window, direction and unit."""
        lengths = windows.length
        inputs = _embed(self._table, self._first_rows, ids, windows.start, lengths)
        count, steps, width = inputs.shape
        states = np.full((steps, count, 2, self._units), ZERO, np.uint8)
        cells = np.zeros((2, count, self._units), np.float32)
        gates = np.empty(4 * self._units, np.float32)
        # ONNX Runtime reads and writes these two in place, which makes a step's calls cheap.
        operands = np.full((2, count, width + self._units), ZERO, np.uint8)
        sums = np.empty((2, count, 4 * self._units), np.int32)
        binding = self._gates.io_binding()
        for way in range(2):
            binding.bind_cpu_input(f"operands{way}", operands[way])
            _bind_output(binding, f"sums{way}", sums[way])
        wide_inputs, wide_operands = inputs.view(np.uint64), operands.view(np.uint64)
        for step in range(steps):
            _load_inputs(wide_inputs, lengths, step, wide_operands)
            self._gates.run_with_iobinding(binding)
            _work_gates(
                sums, self._scales, self._biases, lengths, step, gates, cells, operands, states
            )
        return states

    def _decoded(self, states: Bytes) -> Floats:
        rows = states.reshape(-1, 2 * self._units)
        scores = np.empty((len(rows), math.prod(self._scheme.shape)), np.float32)
        binding = self._decoder.io_binding()
        for at in range(0, len(rows), _DECODED_AT_ONCE):
            part = slice(at, at + _DECODED_AT_ONCE)
            binding.bind_cpu_input("states", rows[part])
            _bind_output(binding, "scores", scores[part])
            self._decoder.run_with_iobinding(binding)
        return scores.reshape(*states.shape[:2], *self._scheme.shape)


def padded(units: int) -> int:
    return -(-units // _UNITS_A_VECTOR) * _UNITS_A_VECTOR


def _bind_output(binding: onnxruntime.IOBinding, name: str, array: np.ndarray) -> None:
    binding.bind_output(name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)


def _session(path: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # for a program that imported it before medner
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
    """The clipped sum of each character's vectors, by window, step and unit."""
    width = table.shape[1]
    inputs = np.empty((len(start), lengths.max() * width), np.uint8)
    totals = np.empty(inputs.shape[1], np.int16)
    for window in range(len(start)):
        own = totals[: lengths[window] * width]
        _add_vectors(table, first_rows, ids[start[window] :][: lengths[window]], own)
        for n in range(len(own)):
            inputs[window, n] = ZERO + min(max(own[n] >> _FRACTION_BITS, -ONE), ONE)
    return inputs.reshape(len(start), -1, width)


@vector_kernel
def _add_vectors(
    table: NDArray[np.int16], first_rows: Ints, ids: FeatureIds, totals: NDArray[np.int16]
) -> None:
    # Feature by feature, many of the rows that miss the cache are fetched at once.
    for n in range(len(totals)):
        totals[n] = 1 << _FRACTION_BITS - 1
    for feature in range(ids.shape[1]):
        for step in range(len(ids)):
            vector = table[first_rows[feature] + ids[step, feature]]
            total = totals[step * len(vector) :]
            for unit in range(len(vector)):
                total[unit] += vector[unit]


@vector_kernel
def _load_inputs(
    inputs: NDArray[np.uint64], lengths: Ints, step: int, operands: NDArray[np.uint64]
) -> None:
    """Copy each direction's next input, eight bytes at a time."""
    for window in range(len(lengths)):
        if step < lengths[window]:
            for way, at in enumerate((step, lengths[window] - 1 - step)):
                for unit in range(inputs.shape[2]):
                    operands[way, window, unit] = inputs[window, at, unit]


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
    for way in range(2):
        for window in range(len(lengths)):
            if step < lengths[window]:
                at = lengths[window] - 1 - step if way else step
                cell, state = cells[way, window], states[at, window, way]
                operand = operands[way, window, -units:]
                for n in range(len(gates)):
                    total = np.float32(sums[way, window, n])
                    gates[n] = _tanh(total * scales[way, n] + biases[way, n])
                for n in range(units):
                    cell[n] = _share(keep[n]) * cell[n] + _share(admit[n]) * content[n]
                for n in range(units):
                    value = _share(show[n]) * _tanh(cell[n]) * np.float32(ONE)
                    state[n] = operand[n] = np.int32(value + np.float32(ZERO + 0.5))


@vector_kernel
def _tanh(x: np.float32) -> np.float32:
    """A Padé approximant, within a sixth of a state's smallest step."""
    x = min(max(x, np.float32(-3.64)), np.float32(3.64))
    square = x * x
    above = (square + np.float32(105)) * square + np.float32(945)
    return x * above / ((np.float32(15) * square + np.float32(420)) * square + np.float32(945))


@vector_kernel
def _share(gate: np.float32) -> np.float32:
    """The sigmoid of x, from the tanh of half of x."""
    return np.float32(0.5) * gate + np.float32(0.5)
