"""What a backbone was trained on, as feature folders and results record it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.common.files import write_bytes
from fpad_bench.data.features.card import FeatureCard, TextSpace
from fpad_bench.overlap.vocabularies import (
    WITHOUT_CLASS_LIST,
    Vocabulary,
    is_built_in,
    load_vocabulary,
)

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

_OWN_CLASSES_FILE = "pretraining_classes.txt"


def feature_card(backbone: "Backbone", earlier_lineage: list[str] | None = None) -> FeatureCard:
    """`earlier_lineage` is what the folder's card said so far, which the user may have declared."""
    lineage, encoder = lineage_names(backbone), backbone.text_encoder
    if earlier_lineage is not None:
        known = [name for name in lineage if name != "unknown"]
        lineage = list(dict.fromkeys([*known, *earlier_lineage]))
    details: dict[str, object] = {"weights": backbone.digest(), "framing": list(backbone.framing)}
    if backbone.resample is not None:
        details["resample"] = backbone.resample
    return FeatureCard(
        backbone=backbone.name,
        pretrained_on=lineage,
        stride_frames=float(backbone.stride),
        window_frames=float(backbone.window),
        fps=float(backbone.fps),
        text=TextSpace(encoder=encoder, pretrained_on=lineage) if encoder else None,
        details=details,
    )


def declared_lineage(
    known: Sequence[str | Vocabulary], declared: Sequence[str | Path | Vocabulary]
) -> list[str | Vocabulary]:
    """The user's word takes the place of "unknown", and adds to what is known."""
    entries = [one for one in known if one != "unknown"]
    for entry in declared:
        if (word := str(entry).strip().lower()) in WITHOUT_CLASS_LIST:
            entries.append(word)
        elif word != "none":
            vocabulary = load_vocabulary(entry)
            entries.append(vocabulary.name if is_built_in(vocabulary) else vocabulary)
    return entries


def lineage_names(backbone: "Backbone") -> list[str]:
    """Vocabularies by name. One file, from `write_own_classes`, stands for all that have none."""
    names = (one if isinstance(one, str) else _OWN_CLASSES_FILE for one in backbone.pretrained_on)
    return list(dict.fromkeys(names))


def write_own_classes(backbone: "Backbone", folder: Path) -> None:
    own = (one.classes for one in backbone.pretrained_on if not isinstance(one, str))
    if names := sorted({name for classes in own for name in classes}):
        write_bytes(folder / _OWN_CLASSES_FILE, "".join(f"{name}\n" for name in names).encode())
