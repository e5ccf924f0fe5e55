"""Vectors from how a character is written: its glyph, and its Wubi code."""

import torch
from torch import Tensor, nn

GLYPH_SIDE = 16

WUBI_KEYS = 4
WUBI_BASE = 27
"""A code's id has a digit for each key, the first key lowest: 1 is A, and 0 is no key."""

_CHANNELS = 64
_GROUPS = 8
_KEY_WIDTH = 16
_WUBI_HIDDEN = 48


class GlyphReader(nn.Module):
    """A convolution, pooling to a small grid, and a grouped convolution over that grid."""

    bitmaps: Tensor
    """Saved with the weights, so that a trained model needs no font."""

    def __init__(self, count: int, grid: int, width: int) -> None:
        super().__init__()
        self.register_buffer("bitmaps", torch.zeros(count, GLYPH_SIDE, GLYPH_SIDE))
        self.layers = nn.Sequential(
            nn.Conv2d(1, _CHANNELS, 5),
            nn.AdaptiveMaxPool2d(grid),
            nn.ReLU(),
            nn.Conv2d(_CHANNELS, _CHANNELS, grid, groups=_GROUPS),
            nn.Flatten(),
            nn.LayerNorm(_CHANNELS),
            nn.Linear(_CHANNELS, width),
        )
        # The network starts as if it had no glyphs, and takes from them what helps.
        nn.init.zeros_(self.layers.get_parameter("6.weight"))

    def forward(self, ids: Tensor) -> Tensor:
        return self.layers(self.bitmaps[ids][:, None])


class WubiReader(nn.Module):
    """An LSTM over the keys of a code."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys = nn.Embedding(WUBI_BASE, _KEY_WIDTH)
        self.lstm = nn.LSTM(_KEY_WIDTH, _WUBI_HIDDEN)
        self.output = nn.Linear(_WUBI_HIDDEN, width)

    def forward(self, ids: Tensor) -> Tensor:
        keys = torch.stack([ids // WUBI_BASE**place % WUBI_BASE for place in range(WUBI_KEYS)])
        return self.output(self.lstm(self.keys(keys))[0].mean(0))
