"""Training on another data set, without anything that would teach the novel classes."""

from dataclasses import replace
from typing import NamedTuple

import msgspec

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.dataset import Dataset, load_dataset
from fpad_bench.data.records import Instance, Video
from fpad_bench.overlap.transfer import ClassesOf, shared_classes
from fpad_bench.protocol.leakage import Leakage
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.training_set import development_queries
from fpad_bench.runs.inputs import InputChoice, Inputs, open_inputs
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.workload import Opened, Workload, training_data

# No class has this name, so its time is cut.
_CUT = ""


class Teaching(NamedTuple):
    """The `classes` to train on, and the `inputs` that hold their videos.

    A `doubt` says why an overlap with the novel classes cannot be ruled out.
    """

    classes: list[str]
    inputs: Inputs
    doubt: str = ""

    def judged(self, leakage: Leakage) -> Leakage:
        """Under transfer, the relations to the split's base classes say nothing."""
        leakage = msgspec.structs.replace(leakage, base_relations={})
        if not self.doubt:
            return leakage
        status = "overlapping" if leakage.overlapping else "unknown"
        doubts = [*leakage.doubts, self.doubt]
        return msgspec.structs.replace(leakage, status=status, level=None, doubts=doubts)


def transferred(
    tested: Workload, name: str, spec: RunSpec, wanted: InputChoice, opened: Opened
) -> tuple[Workload, Teaching]:
    """`tested` with the training pieces of the data set `name`."""
    if spec.supports:
        raise UserError("Give --train-on or --supports, but not both.")
    if tested.inputs.features and tested.inputs.features.width:
        wanted = wanted._replace(features=wanted.features or tested.inputs.features.name)
    if (key := ("train on", name, spec.data, wanted)) not in opened:
        other = load_dataset(name, spec.data, wanted.features)
        opened[key] = other, open_inputs(other, wanted)
    other, inputs = opened[key]
    if other.name == tested.dataset.name:
        raise UserError(f"--train-on names another data set than {other.name}. Leave it out.")
    _refuse_other_backbone(tested, other, inputs)

    ours, theirs = (ClassesOf(one.name, one.classes) for one in (tested.dataset, other))
    shared = shared_classes(tested.split.novel, ours, theirs, spec.data)
    classes = [one for one in other.classes if one not in shared.overlapping]
    pieces, info = training_data(_safe_videos(tested, other, inputs), classes)
    info = msgspec.structs.replace(info, dataset=other.name, left_out=shared.overlapping)
    doubt = "" if shared.reviewed else _doubt(tested.dataset.name, other.name)
    return replace(tested, pieces=pieces, training_info=info), Teaching(classes, inputs, doubt)


def _refuse_other_backbone(tested: Workload, other: Dataset, inputs: Inputs) -> None:
    ours, theirs = (
        one and f"{one.backbone} ({one.width} wide; pretraining: {examples(one.pretrained_on, 9)})"
        for one in (tested.inputs.features, inputs.features)
    )
    if ours != theirs:
        raise UserError(
            f"--train-on needs features of one backbone. {tested.dataset.name} has {ours}, and "
            f"{other.name} has {theirs}."
        )


def _safe_videos(tested: Workload, other: Dataset, inputs: Inputs) -> list[Video]:
    """The other's training videos, but for any query, with the tested novel time marked."""
    dataset, base = tested.dataset, set(tested.split.base)
    held_out = set(dataset.test)
    if tested.episodes.spec.queries == "training":
        held_out |= development_queries(dataset.training, tested.split).keys()
    ours = dataset.training | dataset.test
    theirs = {name: video for name, video in other.training.items() if inputs.source.has(name)}
    if missing := other.training.keys() - theirs.keys():
        note(f"{len(missing):,} video(s) of {other.name} missing ({examples(sorted(missing), 3)}).")
    copies = _copies(list(theirs), inputs.source, list(ours), tested.inputs.source)
    videos = []
    for name, video in theirs.items():
        if held_out.isdisjoint(copies[name]):
            instances = (one for copy in copies[name] for one in ours[copy].instances)
            cuts = (
                Instance(one.start, one.end, _CUT) for one in instances if one.label not in base
            )
            videos.append(video._replace(instances=(*video.instances, *cuts)))
    if dropped := len(theirs) - len(videos):
        note(f"{dropped:,} video(s) of {other.name} are left out: {dataset.name} tests on them.")
    return videos


def _copies(theirs: list[str], source: Source, ours: list[str], own: Source) -> dict[str, set[str]]:
    """For each of their videos, those of ours that have its id or its content."""
    by_content: dict[str, set[str]] = {}
    for name, content in own.contents(list(filter(own.has, ours))).items():
        by_content.setdefault(content, set()).add(name)
    contents, ids = source.contents(theirs), set(ours)
    return {name: {name} & ids | by_content.get(contents.get(name, ""), set()) for name in theirs}


def _doubt(dataset: str, other: str) -> str:
    return (
        f"no review says which classes of {other} overlap the novel classes of {dataset}, and the "
        "matcher alone can miss one: start a review with `fpad-bench overlap --write-review`"
    )
