"""The scoring rules, written as slowly and plainly as they read. Rows are tuples:
truth (video, label, start, end) and detections (video, label, start, end, score)."""

from statistics import mean

import numpy as np

from fpad_bench.metrics.ranking import detection_hashes
from fpad_bench.metrics.segments import Segments


def segments(rows):
    columns = np.array([row[:4] for row in rows], float).reshape(-1, 4).T
    return Segments(*columns[:2].astype(np.int64), *columns[2:])


def ranked(found):
    return sorted(found, key=lambda row: (-row[4], int(detection_hashes(segments([row]))[0])))


def shared_time(a, b):
    return max(0, min(a[3], b[3]) - max(a[2], b[2])) if a[0] == b[0] else 0


def overlap(a, b):
    shared = shared_time(a, b)
    return shared / ((a[3] - a[2]) + (b[3] - b[2]) - shared) if shared else 0


def precisions(outcomes):
    return [sum(outcomes[: i + 1]) / (i + 1) for i in range(len(outcomes))]


def activitynet_ap(truth, found, threshold):
    free, outcomes = list(truth), []
    for row in ranked(found):
        best = max(free, key=lambda one: (overlap(one, row), -one[2], -one[3]), default=None)
        outcomes.append(best is not None and overlap(best, row) >= threshold)
        if outcomes[-1]:
            free.remove(best)
    curve = precisions(outcomes)
    return sum(max(curve[i:]) for i, hit in enumerate(outcomes) if hit) / len(truth)


def thumos14_ap(truth, found, ambiguous, threshold):
    found, hits = sorted(found, key=lambda row: (-row[4], row[0])), set()
    for instance in truth:
        free = [i for i in range(len(found)) if i not in hits]
        best = max(free, key=lambda i: overlap(instance, found[i]), default=None)
        if best is not None and overlap(instance, found[best]) > threshold:
            hits.add(best)
    outcomes = [
        i in hits
        for i, row in enumerate(found)
        if i in hits or not any(shared_time(row, other) for other in ambiguous)
    ]
    return sum(p for p, hit in zip(precisions(outcomes), outcomes, strict=True) if hit) / len(truth)


def mean_ap(truth, found, threshold, group_of, ap=activitynet_ap):
    return mean(
        ap(
            [row for row in truth if group_of(row) == group],
            [row for row in found if group_of(row) == group],
            threshold,
        )
        for group in {group_of(row) for row in truth}
    )


def pooled_map(offered, truth, found, threshold):
    return mean_ap(truth, found, threshold, lambda row: offered[row[0]][row[1]])


def episode_map(truth, found, threshold):
    return mean(
        mean_ap([row for row in truth if row[0] == episode], found, threshold, lambda row: row[:2])
        for episode in {row[0] for row in truth}
    )
