"""A run that is checked and named, but not yet carried out."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.common.progress import note
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.method import Declaration, Method, MethodSettings
from fpad_bench.methods.registry import BUILT_IN, WRAPPERS, find_method
from fpad_bench.protocol.episodes import PROTOCOL_VERSION
from fpad_bench.protocol.leakage import leakage_of
from fpad_bench.protocol.tracks import find_track
from fpad_bench.protocol.views import Features
from fpad_bench.results.result import FRAMES, MethodInfo, lineage_of
from fpad_bench.runs.inputs import InputChoice
from fpad_bench.runs.lineage import stated_lineage
from fpad_bench.runs.proposals import with_proposals
from fpad_bench.runs.saving import Submission, versions
from fpad_bench.runs.sources import Sources
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.transfer import Teaching, transferred
from fpad_bench.runs.workload import Opened, Workload, open_workload


class ClassText(NamedTuple):
    """What a method may know of some classes."""

    names: list[str] | None = None
    vectors: Features | None = None

    def digest(self) -> str | None:
        return None if self.vectors is None else hashlib.sha256(self.vectors.tobytes()).hexdigest()


@dataclass(frozen=True)
class Job:
    """`model_id` hashes all that training depends on, but for what `sources` learns as it runs.

    Answers are kept at `answers_path`, if they may be reused.
    """

    spec: RunSpec
    workload: Workload
    teaching: Teaching
    method: type[Method]
    settings: MethodSettings
    base_text: ClassText
    novel_text: ClassText
    model_id: str
    sources: Sources
    answers_path: Path | None
    submission: Submission

    @property
    def may_reuse_result(self) -> bool:
        trains = self.method.train is not Method.train
        return self.sources.covers_training if trains else self.sources.is_recognisable


def prepare(spec: RunSpec, opened: Opened | None = None) -> Job:
    """Every check of the input happens here, before any training."""
    name, method = find_method(spec.model)
    zero_shot = find_track(spec.track).is_zero_shot
    settings = _settings(spec, method, spec.settings)
    declared = method.declare(settings)
    gets_names = declared.uses_text or (zero_shot and method.uses_text)
    if zero_shot and not (method.zero_shot or gets_names):
        raise UserError(
            f"{name} needs supports, and the {spec.track} track gives only class names. "
            "A method says that it can do without by `zero_shot = True` or `uses_text = True`."
        )
    built_in = name in BUILT_IN | WRAPPERS
    sources = Sources(method, built_in=built_in, by_name=isinstance(spec.model, str))
    if edited := [file for file in sources.edited() if file.endswith(".py")]:
        note(
            f"{examples(edited, 3)} may have changed since Python read it. This run uses the "
            "code as it was imported; restart Python to run what is in the file."
        )
    values, config = _as_stored(method, settings), _config_values(spec, method)

    wanted = InputChoice(tuple(method.inputs), spec.features, spec.backbone, spec.supports)
    opened = {} if opened is None else opened
    workload = open_workload(spec, wanted, opened)
    if declared.proposals:
        if spec.train_on:
            raise UserError(f"{name} is trained elsewhere, so --train-on does not apply to it.")
        workload = with_proposals(workload, declared.proposals, opened)
    teaching = Teaching(workload.split.base, workload.inputs)
    if spec.train_on:
        workload, teaching = transferred(workload, spec.train_on, spec, wanted, opened)
    split, inputs, episodes = workload.split, workload.inputs, workload.episodes
    maps_text = zero_shot and method.zero_shot and bool(method.inputs)
    base_text, novel_text = (
        ClassText(
            list(names) if gets_names else None,
            own.class_vectors(names) if maps_text else None,
        )
        for names, own in ((teaching.classes, teaching.inputs), (episodes.classes, inputs))
    )
    own_lineage = stated_lineage(_own_lineage(name, method, declared))
    text_lineage = inputs.text.pretrained_on if maps_text and inputs.text else []
    info = MethodInfo(
        name=declared.name or name,
        revision=method.revision if declared.revision is None else declared.revision,
        address=name if sources.lies_in_files else "",
        description=method.description,
        citation=method.citation,
        reproduction=method.reproduction,
        settings=values,
        changed_settings={key: values[key] for key in values if values[key] != config.get(key)},
        unstored_settings=[one for one in method.private_settings if one in spec.settings],
        naming_settings=list(method.naming_settings),
        code_hash=sources.key,
        repeatable=method.repeatable,
        uses_text=gets_names or (zero_shot and bool(method.inputs)),
        pretrained_on=[*own_lineage.names, *text_lineage],
    )

    trains = method.train is not Method.train
    model_id = digest(
        [
            PROTOCOL_VERSION,
            versions(),
            sources.key,
            # It decides which file a later import finds.
            None if built_in else os.environ.get("PYTHONPATH"),
            {key: value for key, value in values.items() if key not in method.test_settings},
            teaching.classes,
            workload.training_info.hash,
            trains and teaching.inputs.source.digest({piece.video for piece in workload.pieces}),
            inputs.features.hash if inputs.features and spec.backbone else None,
            (episodes.spec.ways, spec.seed, spec.device, zero_shot, base_text.digest()),
        ]
    )
    judged = msgspec.structs.replace(info, pretrained_on=[*own_lineage.entries, *text_lineage])
    tested_on = inputs.source.digest(episodes.videos), novel_text.digest()
    leakage = leakage_of(split, lineage_of(judged, inputs.features), inputs.folder, spec.data)
    submission = Submission(
        workload=workload,
        origin="self-reported" if declared.proposals else "harness",
        method=info,
        features=inputs.features,
        leakage=teaching.judged(leakage) if spec.train_on else leakage,
        inputs_hash=digest([model_id, *tested_on, own_lineage.names]),
    )
    # On features, a built-in method answers in less time than keeping its answers is worth.
    is_quick = built_in and not spec.backbone and inputs.features != FRAMES
    answers_path = None
    if sources.is_recognisable and not is_quick and (not trains or keeps_model(method, sources)):
        asked = digest([values, novel_text.digest(), spec.track, spec.shot_count])
        answers_path = answers_folder(model_id) / f"{asked[:32]}.answers"
    return Job(
        spec,
        workload,
        teaching,
        method,
        settings,
        base_text,
        novel_text,
        model_id,
        sources,
        answers_path,
        submission,
    )


def _own_lineage(name: str, method: type[Method], declared: Declaration) -> Sequence[str]:
    """What a built-in method declares does not hold for a subclass, which may add weights."""
    if name in BUILT_IN:
        return declared.pretrained_on or ()
    declarer = next(one for one in method.__mro__ if {"pretrained_on", "declare"} & {*vars(one)})
    lineage, is_inherited = declared.pretrained_on, declarer.__module__.startswith("fpad_bench.")
    if lineage is None or (is_inherited and name not in WRAPPERS):
        return ["unknown"]
    return lineage


def keeps_model(method: type[Method], sources: Sources) -> bool:
    return method.state is not Method.state and sources.covers_training


def answers_folder(model_id: str) -> Path:
    return cache_root() / "answers" / model_id


def _settings(spec: RunSpec, method: type[Method], overrides: dict[str, Any]) -> MethodSettings:
    # NumPy's numbers and arrays, as from np.linspace.
    plain = {name: v.tolist() if hasattr(v, "tolist") else v for name, v in overrides.items()}
    settings = settings_for(method, spec.dataset, plain, video=bool(spec.backbone))
    if getattr(settings, "train_shots", None) == 0:
        return msgspec.structs.replace(settings, train_shots=spec.shot_count)
    return settings


def _as_stored(method: type[Method], settings: MethodSettings) -> dict[str, Any]:
    """As a result's file gives them back, so that its id still follows from them."""
    values = msgspec.to_builtins(settings, str_keys=True, order="deterministic")
    public = {name: one for name, one in values.items() if name not in method.private_settings}
    return json.loads(json.dumps(public), parse_constant=str)


def _config_values(spec: RunSpec, method: type[Method]) -> dict[str, Any]:
    try:
        return _as_stored(method, _settings(spec, method, {}))
    except UserError:  # An outside method may have settings without defaults.
        return {}
