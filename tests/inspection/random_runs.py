"""Self-reported runs on a small synthetic data set, with errors of every kind."""

import json

import numpy as np

from fpad_bench import score_episodes, write_episodes
from fpad_bench.protocol.tracks import find_track
from tests import tiny


def _vary(database):
    """Instances of many lengths, some on a group's edge, and videos with many of them."""
    extra = [[1.4, 4.4], [9.0, 9.6], [32.0, 39.0], [22.0, 23.0]]
    for number, video in enumerate(database.values()):
        label = video["annotations"][0]["label"]
        video["annotations"] += [{"segment": one, "label": label} for one in extra[: number % 5]]


def random_run(folder, track="five-way", name="guesser", tries=7, luck=0, **options):
    """`tries` detections with any label lie around each instance, and a few anywhere."""
    root, episodes, predictions = folder / "data", folder / "episodes.json", folder / "found.json"
    rules = find_track(track)
    sizes = {"episodes": rules.episodes and 12, "negatives": 4 if rules.negatives else None}
    options = tiny.write(root) | sizes | options
    tiny.edit_annotations(root, _vary)
    _vary(database := tiny.annotations())
    document = write_episodes(out=episodes, track=track, **options)
    random, results = np.random.default_rng(luck), {}
    for episode in document.episodes:
        spans = [one["segment"] for one in database[episode.query]["annotations"]] + [[10, 13]]
        times = np.repeat(spans, tries, axis=0)
        times += random.normal(0, 0.3, times.shape) * np.diff(times)
        labels = random.integers(len(document.classes or episode.supports), size=len(times))
        labels[1::2] = labels[:-1:2]  # So that duplicates are common.
        results[episode.id] = [
            {"segment": sorted(segment), "label": label, "score": random.random()}
            for segment, label in zip(times.tolist(), labels.tolist(), strict=True)
        ]
    predictions.write_text(json.dumps({"results": results}))
    return score_episodes(episodes, predictions, name=name, out=folder / "results")
