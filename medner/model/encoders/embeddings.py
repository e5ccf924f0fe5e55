"""From feature ids to one input vector a character."""

from typing import Any

import torch
from torch import Tensor, nn

from medner.model.architecture import Architecture
from medner.model.encoders.shapes import GlyphReader, WubiReader
from medner.model.features import Featuriser
from medner.model.sequences import within
from medner.model.tags import END, INSIDE


class Embeddings(nn.Module):
    """The sum of one vector for each column of ids.

    One table holds the vectors, feature after feature. Those of a character's shape come from
    small networks instead.
    """

    summed: Tensor
    first_rows: Tensor

    def __init__(
        self,
        architecture: Architecture,
        features: Featuriser,
        width: int,
        *,
        scale: float,
        apart: str | None = None,
    ) -> None:
        """Characters start random at `scale`, and the rest of the table at zero.

        The feature `apart` has its rows, but is left out of the sum.
        """
        super().__init__()
        specs, self._columns = architecture.features, features.columns
        sizes = dict(zip(specs, features.sizes, strict=True))
        self.readers = nn.ModuleDict()
        if "glyphs" in specs:
            self.readers["glyphs"] = GlyphReader(sizes.pop("glyphs"), specs["glyphs"].grid, width)
        if "wubi" in specs:
            self.readers["wubi"] = WubiReader(width)
            del sizes["wubi"]
        self._means = [name for name, spec in specs.items() if spec.character_mean]

        self._rows: dict[str, slice] = {}
        summed, row = [], 0
        for name, size in sizes.items():
            self._rows[name], columns = slice(row, row + size), self._columns[name]
            if name != apart:
                summed += [(column, row) for column in range(columns.start, columns.stop)]
            row += size
        self.table = nn.Embedding(row, width)
        for name, numbers in zip(("summed", "first_rows"), torch.tensor(summed).T, strict=True):
            self.register_buffer(name, numbers.contiguous(), persistent=False)
        nn.init.zeros_(self.table.weight)
        nn.init.normal_(self.characters, std=scale)

    @property
    def characters(self) -> Tensor:
        return self.vectors("characters")

    @property
    def is_plain_sum(self) -> bool:
        """Of one row of the table for each feature."""
        return not self.readers and not self._means and len(self.summed) == len(self._columns)

    def vectors(self, feature: str) -> Tensor:
        return self.table.weight[self._rows[feature]]

    def look_up(self, feature: str, ids: Tensor) -> Tensor:
        return self.table(ids + self._rows[feature].start)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        rows = ids.index_select(-1, self.summed) + self.first_rows
        total = _SumOfRows.apply(self.table.weight, rows)
        for name, reader in self.readers.items():
            distinct, inverse = ids[..., self._columns[name].start].unique(return_inverse=True)
            total = total + nn.functional.embedding(inverse, reader(distinct))
        for name in self._means:
            positions = ids[..., self._columns[name].start]
            total = total + word_means(self.table(ids[..., 0]), positions, lengths)
        return total


class _SumOfRows(torch.autograd.Function):
    """The sum of a table's rows along the last axis. torch's own gradient is far slower."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor) -> Tensor:
        context.state = rows.flatten(0, -2), table.shape
        total = nn.functional.embedding_bag(rows.flatten(0, -2), table.detach(), mode="sum")
        return total.unflatten(0, rows.shape[:-1])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        rows, shape = context.state
        of_table, flat = gradient.new_zeros(shape), gradient.flatten(0, -2).contiguous()
        for column in rows.T.contiguous():
            of_table.index_add_(0, column, flat)
        return of_table, None


def word_means(vectors: Tensor, positions: Tensor, lengths: Tensor) -> Tensor:
    """For each character, the mean of the vectors in its word. `positions` tell the words."""
    part = (positions - 1) % 4 + 1
    goes_on = ((part == INSIDE) | (part == END)) & within(lengths, len(positions))
    goes_on[0] = False
    word = ((~goes_on).cumsum(0) - 1)[..., None].expand_as(vectors)
    means = torch.zeros_like(vectors).scatter_reduce(0, word, vectors, "mean", include_self=False)
    return means.gather(0, word)
