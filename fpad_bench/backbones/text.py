"""Class names as vectors in the space of a feature set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from fpad_bench.backbones.prompts import prompts_for
from fpad_bench.data.features.card import TextSpace

PROJECTION_FILE = "projection.safetensors"
PROMPTS_FILE = "prompts.safetensors"


def class_vectors(
    space: TextSpace, folder: Path | None, names: Sequence[str]
) -> NDArray[np.float32]:
    """[names, width]: the mean of each name's prompts. `folder` holds the features, if any."""
    prompts = [prompts_for(name) for name in names]
    stored = folder and folder / PROMPTS_FILE
    known = load_file(stored) if stored and stored.is_file() else {}
    if lacking := sorted({prompt for own in prompts for prompt in own} - known.keys()):
        from fpad_bench.backbones.hub import embed_text

        known |= dict(zip(lacking, embed_text(space.encoder, lacking), strict=True))
    vectors = np.array([np.mean([known[one] for one in own], 0, np.float32) for own in prompts])
    if space.projected and folder:
        projection = load_file(folder / PROJECTION_FILE)
        vectors = (vectors - projection["centre"]) @ projection["basis"]
    return vectors.astype(np.float32)
