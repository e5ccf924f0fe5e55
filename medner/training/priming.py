"""What a new network takes from its material before training: first vectors, and glyphs."""

import numpy as np
import torch
from torch import Tensor

from medner.arrays import Floats
from medner.model.network import Network
from medner.training.material import Material
from medner.training.shapes import draw_glyphs

_SCALE = 0.3


@torch.no_grad()
def prime(network: Network, material: Material) -> None:
    embeddings, vocabularies = network.encoder.embeddings, network.features.vocabularies
    specs = network.architecture.features
    width = embeddings.characters.shape[1]
    for name, spec in specs.items():
        if not spec.vectors:
            continue
        vectors = material.vectors("words" if name == "lattice" else name, spec.vectors)
        # Of the terms that share an id, the commonest comes first.
        terms = {n: term for term, n in reversed([*vocabularies[name].items()]) if term in vectors}
        if terms:
            embeddings.vectors(name)[list(terms)] = _fitted(vectors[list(terms.values())], width)
        if spec.vectors == "cwe":
            own = {n: term for term, n in vocabularies["characters"].items() if term in vectors}
            if own:
                embeddings.characters[list(own)] = _fitted(vectors[list(own.values())], width)
    if "glyphs" in specs:
        bitmaps = draw_glyphs(list(vocabularies["glyphs"]), specs["glyphs"].font)
        embeddings.readers["glyphs"].get_buffer("bitmaps")[1:] = torch.from_numpy(bitmaps)


def _fitted(vectors: Floats, width: int) -> Tensor:
    """At the length of a random start, and in `width` dimensions: the main ones, if fewer."""
    rows = torch.from_numpy(np.array(vectors))
    if rows.shape[1] > width:
        rows = rows @ torch.linalg.eigh(rows.T @ rows).eigenvectors[:, -width:]
    rows = torch.nn.functional.normalize(rows) * _SCALE * rows.shape[1] ** 0.5
    return torch.nn.functional.pad(rows, (0, width - rows.shape[1]))
