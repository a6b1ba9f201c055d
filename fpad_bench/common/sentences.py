"""Sentence embeddings from a hub model, which need the `hub` extra."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import with_progress

_BATCH = 256


def embed_sentences(sentences: Sequence[str], encoder: str) -> NDArray[np.float32]:
    """One row of unit length for each sentence: the mean over its tokens."""
    if not find_spec("transformers"):
        raise UserError(f'{encoder} needs transformers: pip install ".[hub]" in the checkout.')
    from transformers import AutoModel, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
        model = AutoModel.from_pretrained(encoder, trust_remote_code=False).requires_grad_(False)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load {encoder}: {str(error).splitlines()[0]}") from error
    rows = np.empty((len(sentences), model.config.hidden_size), np.float32)
    # Sentences of one length share a batch, so that little of it is padding.
    order = np.argsort([len(sentence) for sentence in sentences], kind="stable")
    for first in with_progress(range(0, len(order), _BATCH), "Embedding"):
        batch = order[first : first + _BATCH]
        texts = [sentences[index] for index in batch]
        tokens = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        hidden = model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
        rows[batch] = hidden.sum(1).numpy()
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
