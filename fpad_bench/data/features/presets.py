"""The time grids and lineages of well-known feature releases."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.data.features.card import CARD_FILE, FeatureCard, checked_card, read_fields
from fpad_bench.data.features.layouts import hdf5_parts
from fpad_bench.data.features.timing import BSN

_ACTIVITYNET = ("activitynet13",)
_GRID_FIELDS = {"stride_seconds", "window_seconds", "stride_frames", "window_frames", "stretched"}
# A name with one of these words tells of training that no preset's lineage has.
_FURTHER_TRAINING = re.compile(
    r"fine.?tun|(?<![a-z])(ft|mit)(?![a-z])|ucf|hmdb|charades|ssv2|moments|sthv|epic|ego4d"
)
_KINETICS = re.compile(r"(?<![a-z])k(?:inetics)?[-_ ]?([467][01]0)|kinetics")


class Preset(NamedTuple):
    """A release is recognised by the videos' owner (any, if none), width, streams and name.

    Width alone would not do: many backbones share one, and a wrong lineage hides a leak.
    """

    datasets: tuple[str, ...]
    widths: tuple[int, ...]
    name_holds: tuple[str, ...]
    fields: dict[str, Any]
    file_per_stream: bool = False


def _frames(backbone: str, lineage: list[str], window: int, stride: int, **more: Any) -> dict:
    grid = {"window_frames": window, "stride_frames": stride}
    return {"backbone": backbone, "pretrained_on": lineage, **grid, **more}


def _opentad(
    name: str, width: int, names: tuple[str, ...], lineage: list[str], *windows: int
) -> dict[str, Preset]:
    """`windows` are THUMOS14's and, if there is such a release, ActivityNet's.

    What OpenTAD extracts itself is padded, so that row i is centred half a stride after frame
    i * stride (its `offset_frames`). On our grid, that is a window of one stride.
    """
    releases = (("thumos14", ("thumos14",), 4), ("activitynet", _ACTIVITYNET, 8))
    return {
        f"opentad-{short}-{name.lower()}": Preset(
            datasets, (width,), names, _frames(name, lineage, window, stride)
        )
        for (short, datasets, stride), window in zip(releases, windows, strict=False)
    }


_I3D = ("I3D", ["imagenet1k", "kinetics400"])
# These networks are usually trained on Kinetics-400, but OpenTAD does not name its checkpoints.
_UNSTATED = ["kinetics400", "unknown"]
_TSP = "R(2+1)D-34 with TSP"
PRESETS = {
    "activitynet-c3d": Preset(
        _ACTIVITYNET,
        (500,),
        ("c3d",),
        _frames("C3D, PCA to 500", ["sports1m"], 16, 8),
    ),
    "actionformer-thumos14-i3d": Preset(("thumos14",), (2048,), ("i3d",), _frames(*_I3D, 16, 4)),
    "actionformer-activitynet-i3d": Preset(
        _ACTIVITYNET, (2048,), ("i3d",), _frames(*_I3D, 16, 16, fps=25)
    ),
    "tsp-activitynet": Preset(
        _ACTIVITYNET,
        (512,),
        ("tsp",),
        _frames(_TSP, ["activitynet13", "kinetics400", "web"], 16, 16, fps=15),
    ),
    "tsp-thumos14": Preset(
        ("thumos14",),
        (512,),
        ("tsp",),
        _frames(_TSP, ["thumos14", "kinetics400", "web"], 16, 1, fps=15),
    ),
    BSN: Preset(
        _ACTIVITYNET,
        (400,),
        ("bsn", "mean_100"),
        {"backbone": "two-stream TSN", "pretrained_on": ["activitynet13"], "stretched": True},
    ),
    "video-features-i3d": Preset((), (1024, 2048), ("i3d",), _frames(*_I3D, 64, 64), True),
    **_opentad("SlowFast", 2304, ("slowfast",), _UNSTATED, 4, 8),
    **_opentad("VideoMAE-B", 768, ("mae",), _UNSTATED, 4, 8),
    **_opentad("VideoMAE-L", 1024, ("mae",), _UNSTATED, 4, 8),
    **_opentad("VideoMAE-H", 1280, ("mae",), ["kinetics700", "web"], 16),
    # Two releases of one network, whose rows are centred 6 frames apart.
    **_opentad("VideoMAEv2-g", 1408, ("stride4_len16",), ["kinetics710", "web"], 4),
    "opengvlab-thumos14-videomaev2-g": Preset(
        ("thumos14",), (1408,), ("_g_16_4",), _frames("VideoMAEv2-g", ["kinetics710", "web"], 16, 4)
    ),
    **_opentad(
        "InternVideo2", 3200, ("6b", "internvideo2", "_spatial_"), ["kinetics710", "web"], 16, 16
    ),
}


def find_card(
    source: Path, dataset: str, width: int, file_per_stream: bool, hint: str
) -> FeatureCard:
    """From features.json, else from the release that the features are recognised as.

    `hint` holds the names of the folder and of a file in it.
    """
    path = (source.parent if source.is_file() else source) / CARD_FILE
    if path.is_file():
        if source.is_file() and set(source.parent.glob(f"[!.]*{source.suffix}")) - set(
            hdf5_parts(source)
        ):
            raise UserError(
                f"{path}: unclear which file beside it this describes. Give the folder if they are "
                "parts of one release; otherwise put each in a folder of its own."
            )
        fields = read_fields(path)
    else:
        fields = {"preset": _recognised(source, path, dataset, width, file_per_stream, hint)}
    if "preset" not in fields:
        return checked_card(path, fields)
    preset = PRESETS.get(str(fields["preset"]))
    if preset is None:
        raise UserError(
            f"{path}: no preset {fields['preset']!r}. Choose from {', '.join(PRESETS)}."
        )
    if width not in preset.widths:
        raise UserError(
            f"{path}: {fields['preset']} features are T × {preset.widths[-1]}, but these have "
            f"{width} columns. Transpose C × T arrays, or describe the features in full."
        )
    replaced = _GRID_FIELDS if fields.keys() & {"stride_seconds", "stretched"} else set()
    inherited = {name: value for name, value in preset.fields.items() if name not in replaced}
    return checked_card(path, inherited | fields)


def _recognised(
    source: Path, path: Path, dataset: str, width: int, file_per_stream: bool, hint: str
) -> str:
    fitting = [
        name
        for name, preset in PRESETS.items()
        if dataset in (preset.datasets or [dataset])
        and width in preset.widths
        and file_per_stream == preset.file_per_stream
    ]
    for name in () if _FURTHER_TRAINING.search(hint.lower()) else fitting:
        lineage = " ".join(PRESETS[name].fields["pretrained_on"])
        agrees = all(f"kinetics{size}" in lineage for size in _KINETICS.findall(hint.lower()))
        if agrees and any(word in hint.lower() for word in PRESETS[name].name_holds):
            note(f"{source}: no {CARD_FILE}; reading it as the release {name}.")
            return name
    choices = " or ".join(f'{{"preset": "{name}"}}' for name in fitting)
    offer = f" If these are a published release, {choices} is enough." if fitting else ""
    raise UserError(
        f"{source}: the time grid and pretraining of these features are not known. Write {path}, "
        'such as {"backbone": "I3D", "pretrained_on": ["kinetics400"], "stride_seconds": 0.5, '
        f'"window_seconds": 0.5}}.{offer}'
    )
