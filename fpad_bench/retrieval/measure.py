"""Is a backbone's gain leakage? An answer from features alone, with no training."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from fpad_bench.backbones.catalogue import load_backbone, split_options
from fpad_bench.backbones.lineage import declared_lineage
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import digest
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.features.rows import Values
from fpad_bench.data.features.store import open_features
from fpad_bench.overlap.vocabularies import Vocabulary
from fpad_bench.results.retrieval import BackboneScores, LeakageMeasurement
from fpad_bench.retrieval.contrasts import contrasts_of, map_replicates
from fpad_bench.retrieval.embedding import embed_files
from fpad_bench.retrieval.folder import check_out, write_measurement
from fpad_bench.retrieval.items import Items, folder_items, instance_items, instance_vectors
from fpad_bench.retrieval.scoring import members, queries_of, retrieval_ap
from fpad_bench.retrieval.seen import ClassList, declared_seen, seen_in_lineage
from fpad_bench.retrieval.summary import notes_on, summary_of

T = TypeVar("T")
Paths = str | Path | Sequence[str | Path]
Named = Sequence[str | Path] | Mapping[str, str | Path]
_DECIMALS = 6


class _Embedded(NamedTuple):
    """One backbone's vector for each item. Paths in its `lineage` start at `folder`."""

    vectors: Values
    model: str
    hash: str
    lineage: Sequence[str | Vocabulary]
    precision: str | None = None
    folder: Path = Path()


class _Inputs(NamedTuple):
    """Each backbone's work is done only when `embedded` reaches it."""

    title: str
    items: Items
    embedded: Iterator[_Embedded]
    notes: Sequence[str] = ()


def measure_leakage(
    *,
    clips: Paths | None = None,
    backbones: Named = (),
    dataset: str | None = None,
    features: Named = (),
    seen: Mapping[str, ClassList] | None = None,
    pretrained_on: Mapping[str, Paths] | None = None,
    review: bool | str | Path = True,
    source_pattern: str | None = None,
    subset: Literal["all", "test"] = "all",
    shuffles: int = 0,
    title: str | None = None,
    out: str | Path | None = None,
    data: str | Path | None = None,
    device: str = "auto",
) -> LeakageMeasurement:
    """Whether a backbone gains more on the classes that it has seen than on the others.

    Give `clips` and `backbones`, or else `dataset` and `features`.

    Args:
        clips: A folder with a folder of clips or pictures for each class, or several such folders.
        backbones: Two or more, named as for `extract`. A mapping gives them names of your choice.
        dataset: The data set whose instances are the items.
        features: Two or more of its feature sets, by name or path. A mapping gives them names.
        seen: By backbone, which of the measured classes it has seen: their names, the path of a
            list of them, or `none`. Otherwise its lineage is matched against the class names.
        pretrained_on: By backbone, all that it was trained on where that is not known: built-in
            vocabularies, paths of class lists, `web` or `none`. It adds to what is known.
        review: The path of a review that overrules the matcher, or False for the matcher alone.
        source_pattern: A regular expression that finds the source video's name in a file's path
            below its class's folder: its first group, or else the whole match.
        subset: Whether to use `all` of the data set's videos, or only the `test` ones.
        shuffles: How often to draw the seen classes at random, to count false alarms.
        title: What the tables call the items. By default the folder's or the data set's name.
        out: A folder for `leakage.json`, the tables and the figure. By default nothing is written.
        data: The data root. By default $FPAD_BENCH_DATA, or else your data folder.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.

    Returns:
        The answer as `summary`, each class's score in `backbones`, and the `contrasts`.
    """
    on_clips = bool(clips and backbones) and not (dataset or features) and subset == "all"
    if not on_clips and (clips or backbones or source_pattern or not (dataset and features)):
        raise UserError(
            "Give either --clips FOLDER and --backbone A B, or --dataset NAME and --features A B. "
            "--source-pattern goes with the first, and --subset with the second."
        )
    if shuffles < 0 or subset not in ("all", "test"):
        raise UserError("--shuffles must be 0 or more, and --subset must be all or test.")
    named = _named(backbones or features)
    declared = {
        name: declared_lineage([], _several(entries))
        for name, entries in _by_name(pretrained_on, named).items()
    }
    if out is not None:
        check_out(Path(out).expanduser())
    if dataset:
        inputs = _of_dataset(dataset, list(named.values()), subset, data)
    else:
        inputs = _of_clips(_several(clips or ()), list(named.values()), source_pattern, device)
    items, of_class = inputs.items, members(inputs.items.labels)
    classes, scored = list(of_class), _scored_classes(items, of_class)
    lists = {name: declared_seen(own, classes) for name, own in _by_name(seen, named).items()}
    judge = partial(seen_in_lineage, classes=classes, review=review, dataset=dataset, root=data)
    queries = queries_of(scored, items.keys)
    asking = np.concatenate(list(queries.values()))

    scores, item_aps = [], []
    for name, one in zip(named, inputs.embedded, strict=True):
        if not np.isfinite(one.vectors).all():
            raise UserError(f"{name}: its features hold NaN or infinite values.")
        lineage = list(one.lineage)
        if name in declared:
            lineage = declared_lineage(lineage, declared[name])
        own = lists.get(name) or judge(lineage, folder=one.folder)
        item_aps.append(ap := retrieval_ap(one.vectors, items, asking))
        scores.append(
            BackboneScores(
                name=name,
                model=one.model,
                hash=one.hash,
                precision=one.precision,
                pretrained_on=[each if isinstance(each, str) else each.name for each in lineage],
                seen=own.classes and [label for label in own.classes if label in scored],
                seen_by=own.by,
                ap={label: round(float(ap[at].mean()), _DECIMALS) for label, at in queries.items()},
            )
        )
    sources = len({items.sources[item] for own in scored.values() for item in own})
    replicates = map_replicates(item_aps, queries, items.sources)
    contrasts = contrasts_of(scores, replicates, sources, shuffles)
    notes = [*inputs.notes, *notes_on(scores, contrasts)]
    if len(asking) < sum(map(len, scored.values())):
        notes.append(f"A sample of {len(asking):,} items served as queries. Each ranked all items.")
    if lone := [name for name in classes if name not in scored]:
        notes.append(f"Not scored, as all their items are from one video: {examples(lone)}.")
    measurement = LeakageMeasurement(
        title=title or inputs.title,
        summary=summary_of(scores, contrasts),
        notes=notes,
        items={name: len(own) for name, own in scored.items()},
        sources=sources,
        items_hash=digest(sorted(zip(*items, strict=True))),
        backbones=scores,
        contrasts=contrasts,
    )
    if out is not None:
        write_measurement(measurement, Path(out).expanduser())
    return measurement


def _of_clips(
    places: Sequence[str | Path], backbones: Sequence[str], source_pattern: str | None, device: str
) -> _Inputs:
    folders = [Path(place).expanduser() for place in places]
    for backbone in backbones:
        if unused := sorted(split_options(backbone)[1].keys() - {"width"}):
            raise UserError(
                f"{backbone}: leave out {examples(unused)}. Frames are spread over each whole clip."
            )
    items, files = folder_items(folders, source_pattern)

    def embedded(backbone: str) -> _Embedded:
        model = load_backbone(backbone, device)
        made = embed_files(model, files)
        vectors = np.stack([made.rows[key] for key in items.keys])
        name = Path(model.name).name if Path(model.name).exists() else model.name
        return _Embedded(vectors, name, made.weights, model.pretrained_on, made.precision)

    title = " and ".join(folder.resolve().name for folder in folders)
    return _Inputs(title, items, map(embedded, backbones))


def _of_dataset(
    name: str, features: Sequence[str], subset: str, root: str | Path | None
) -> _Inputs:
    dataset = load_dataset(name, root, "reference" if "reference" in features else None)
    sets = [open_features(dataset, one) for one in features]
    every = dataset.test if subset == "test" else dataset.training | dataset.test
    videos = [video for video in every.values() if all(one.has(video.id) for one in sets)]
    if not videos:
        raise UserError(f"No video of {name} is in all of {examples(features)}.")
    ids = [video.id for video in videos]
    for one in sets:
        one.check(ids)
    embedded = (
        _Embedded(
            instance_vectors(dataset, one, videos),
            one.card.backbone,
            one.digest(ids),
            one.card.pretrained_on,
            folder=one.folder,
        )
        for one in sets
    )
    lacking = len(every) - len(videos)
    notes = [f"{lacking:,} of {len(every):,} videos are left out, as a feature set lacks them."]
    title = f"{name} (synthetic)" if dataset.card.synthetic else dataset.card.title or name
    return _Inputs(title, instance_items(videos), embedded, notes if lacking else ())


def _scored_classes(items: Items, of_class: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    scored = {
        name: own
        for name, own in of_class.items()
        if len({items.sources[item] for item in own}) > 1
    }
    if len(scored) < 2:
        raise UserError(
            "It takes two classes that each have items from two source videos or more. "
            f"The classes are {examples(of_class)}, and {len(scored)} of them have that."
        )
    return scored


def _named(given: Named) -> dict[str, str]:
    """By default a name is the last part of what was given, if that tells them apart."""
    if isinstance(given, Mapping):
        named = {name: str(one) for name, one in given.items()}
    else:
        texts = list(dict.fromkeys(map(str, _several(given))))
        ends = [Path(text).name.removesuffix(".safetensors") for text in texts]
        named = dict(zip(ends if len({*ends} - {""}) == len(ends) else texts, texts, strict=True))
    if len(named) < 2:
        raise UserError("Give two or more different backbones or feature sets to compare.")
    return named


def _by_name(values: Mapping[str, T] | None, named: Mapping[str, str]) -> dict[str, T]:
    """A backbone may be called by its name, or as it was given."""
    names = {given: name for name, given in named.items()} | {name: name for name in named}
    if strays := [repr(name) for name in values or {} if name not in names]:
        raise UserError(f"No backbone is called {examples(strays)}. They are {', '.join(named)}.")
    return {names[name]: value for name, value in (values or {}).items()}


def _several(given: Paths) -> Sequence[str | Path]:
    return [given] if isinstance(given, str | Path) else given
