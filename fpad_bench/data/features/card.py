"""The content of features.json: what made the features, and where each row lies in time."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from fpad_bench.common.documents import refuse_newer
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.data import json_input

CARD_FILE = "features.json"
FORMAT_VERSION = 1
Positive = Annotated[float, Meta(gt=0, lt=1e6)]


class TextSpace(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How text maps into the features' space: by a hub model, and then perhaps a projection."""

    encoder: str
    pretrained_on: list[str] = field(default_factory=lambda: ["unknown"])
    projected: bool = False


class FeatureCard(Struct, frozen=True, kw_only=True):
    """The grid is given in seconds, in frames, or as stretched over each video.

    A window defaults to the stride. Frames are at `fps`, or else at each video's own rate.
    An empty `pretrained_on` means randomly initialised.
    """

    format: Literal["fpad_bench/features"] = "fpad_bench/features"
    format_version: int = FORMAT_VERSION
    backbone: str = "unknown"
    pretrained_on: list[str] = field(default_factory=lambda: ["unknown"])
    stride_seconds: Positive | None = None
    window_seconds: Positive | None = None
    stride_frames: Positive | None = None
    window_frames: Positive | None = None
    fps: Positive | None = None
    stretched: bool = False
    #: What the stored values are multiplied by, for features kept as small integers.
    scale: Positive | None = None
    text: TextSpace | None = None
    #: What follows the video's id in the name of each file, where the folder has several kinds.
    suffix: str | None = None
    preset: str | None = None
    details: dict[str, Any] = field(default_factory=dict)


def read_fields(path: Path) -> dict[str, Any]:
    """The fields that the file sets. Others are passed over, unless they look like slips."""
    text = read_text(path, json_input.MAX_SETTINGS_BYTES)
    fields = json_input.convert(path, json_input.parse(path, text), dict[str, Any])
    known = FeatureCard.__struct_fields__
    for name in fields.keys() - set(known):
        meant = get_close_matches(name.lower(), known, cutoff=0.8)
        meant = meant or [each for each in known if each.startswith(f"{name.lower()}_")]
        if meant and not fields.keys() & set(meant):
            raise UserError(f'{path}: unknown field "{name}". Did you mean {" or ".join(meant)}?')
    return {name: value for name, value in fields.items() if value is not None}


def checked_card(path: Path, fields: dict[str, Any]) -> FeatureCard:
    card = json_input.convert(path, fields, FeatureCard)
    refuse_newer(path, card.format_version, FORMAT_VERSION)
    grids = (card.stride_seconds, card.stride_frames, card.stretched)
    stray_window = (card.window_seconds and not card.stride_seconds) or (
        card.window_frames and not card.stride_frames
    )
    if sum(map(bool, grids)) != 1 or stray_window:
        raise UserError(
            f"{path}: give exactly one time grid: stride_seconds and window_seconds, "
            'stride_frames and window_frames, or "stretched": true.'
        )
    return card
