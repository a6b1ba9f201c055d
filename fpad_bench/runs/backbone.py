"""The backbone of a run on raw video, as its result describes it."""

from pathlib import Path

from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.lineage import lineage_names, write_own_classes
from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.results.result import Features


def describe_backbone(name: str) -> tuple[Features, Path]:
    """What a result says of its backbone, and the folder where paths in its lineage start."""
    from fpad_bench.backbones.c3d import C3D

    model = load_backbone(name)
    if not isinstance(model, C3D):
        raise UserError(f"{model.name} does not train end to end. Use `extract`, then --features.")
    shape = f"width {model.width:g}, {model.fps:g} fps, {model.frozen} layers frozen"
    if model.rate != 1:
        shape += f", the others at {model.rate:g} of the learning rate"
    lineage = digest([one if isinstance(one, str) else one.classes for one in model.pretrained_on])
    folder = cache_root() / "lineages" / lineage[:16]
    write_own_classes(model, folder)
    features = Features(
        name=f"video through {model.name}",
        backbone=f"{model.name}, {shape}",
        pretrained_on=lineage_names(model),
        hash=digest([model.digest(), model.framing, shape]),
    )
    return features, folder
