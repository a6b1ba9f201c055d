"""The time grids and lineages of well-known feature releases."""

from pathlib import Path
from typing import Any, NamedTuple

from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.data.features.card import CARD_FILE, FeatureCard, checked_card, read_fields

_ACTIVITYNET = ("activitynet12", "activitynet13")
_GRID_FIELDS = {"stride_seconds", "window_seconds", "stride_frames", "window_frames", "stretched"}


class Preset(NamedTuple):
    """A release is recognised by data set (any, if none is listed), width, streams and name.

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


_I3D = ("I3D", ["kinetics400"])
_TSP = "R(2+1)D-34 with TSP"
PRESETS = {
    "activitynet-c3d": Preset(
        _ACTIVITYNET,
        (500,),
        ("c3d", ".hdf5", ".h5"),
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
    "bsn-activitynet": Preset(
        _ACTIVITYNET,
        (400,),
        ("bsn", "mean_100"),
        {"backbone": "two-stream TSN", "pretrained_on": ["activitynet13"], "stretched": True},
    ),
    "video-features-i3d": Preset((), (1024, 2048), ("i3d",), _frames(*_I3D, 64, 64), True),
}


def find_card(
    source: Path, dataset: str, width: int, file_per_stream: bool, hint: str
) -> FeatureCard:
    """From features.json, else from the release that the features are recognised as.

    `hint` holds the names of the folder and of a file in it.
    """
    path = (source.parent if source.is_file() else source) / CARD_FILE
    if path.is_file():
        if source.is_file() and len(list(source.parent.glob(f"*{source.suffix}"))) > 1:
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
    for name in fitting:
        if any(word in hint.lower() for word in PRESETS[name].name_holds):
            note(f"{source}: no {CARD_FILE}; reading it as the release {name}.")
            return name
    offer = (
        f' If these are that release, {{"preset": "{fitting[0]}"}} is enough.' if fitting else ""
    )
    raise UserError(
        f"{source}: the time grid and pretraining of these features are not known. Write {path}, "
        'such as {"backbone": "I3D", "pretrained_on": ["kinetics400"], "stride_seconds": 0.5, '
        f'"window_seconds": 0.5}}.{offer}'
    )
