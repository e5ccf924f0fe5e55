"""Inference for small recurrent networks on the CPU: 8-bit arithmetic, and no torch."""

import numpy as np
import onnxruntime

from medner.arrays import Floats, Ints, kernel, offsets_of
from medner.errors import UsageError
from medner.model.features import FeatureIds
from medner.model.saved import GRAPH, SavedModel
from medner.model.viterbi import Tagging, decode
from medner.model.windows import Windows, group_by_length

INPUT_BOUND = 3.0
"""A recurrent encoder clips its inputs, so that their 8-bit scale can be fixed."""

ANCHORS = 2
"""Units that always hold the two extreme values. See `onnx_export`."""

_BUDGET = 4_096
"""Characters in a group: the gates of so many stay in the processor's cache."""

_LANES = 32
"""Viterbi is quickest on a multiple of so many windows."""


class OnnxBackend:
    def __init__(self, model: SavedModel) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # workers are processes
        options.enable_mem_pattern = False  # it would keep a plan for every shape
        try:
            self._session = onnxruntime.InferenceSession(
                model.folder / GRAPH, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise UsageError(f"{model.folder / GRAPH} is damaged. Copy it again.") from error
        self._table = model.tensor("encoder.embeddings.table.weight")
        self._first_rows = offsets_of(np.array(model.features.sizes))
        self._transitions, self._scheme = model.transitions, model.scheme

    def tag(self, ids: FeatureIds, windows: Windows, out: Tagging) -> None:
        for rows in group_by_length(windows.read.length, _BUDGET, multiple=_LANES):
            group = windows[rows]
            lengths = group.read.length
            inputs = _embed(self._table, self._first_rows, ids, group.read.start, lengths)
            feed = {"inputs": inputs, "lengths": lengths.astype(np.int32)}
            scores = self._session.run(None, feed)[0].reshape(-1, len(rows), *self._scheme.shape)
            decode(scores, group, self._transitions, self._scheme.type_counts, out)


@kernel
def _embed(table: Floats, first_rows: Ints, ids: FeatureIds, start: Ints, lengths: Ints) -> Floats:
    width = table.shape[1]
    bound = np.float32(INPUT_BOUND)
    inputs = np.zeros((lengths.max(), len(start), width + ANCHORS), np.float32)
    for window in range(len(start)):
        for step in range(lengths[window]):
            for feature in range(ids.shape[1]):
                row = first_rows[feature] + ids[start[window] + step, feature]
                for unit in range(width):
                    inputs[step, window, unit] += table[row, unit]
            for unit in range(width):
                inputs[step, window, unit] = min(max(inputs[step, window, unit], -bound), bound)
            inputs[step, window, width], inputs[step, window, width + 1] = bound, -bound
    return inputs
