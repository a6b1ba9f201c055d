"""The paper's own figures, which are never ranked against results."""

from fpad_bench.report.tables import Score, Table

_COLUMNS = (
    "ANet 1.2 @0.5",
    "ANet 1.2 avg",
    "ANet 1.3 @0.5",
    "ANet 1.3 avg",
    "THUMOS14 @0.5",
)
_TABLE_1 = (
    ("CDC@1", "unknown", 8.2, 2.4, None, None, 6.4),
    ("CDC@5", "unknown", 8.6, 2.5, None, None, 6.5),
    ("sliding window@1", "unknown", 22.3, 9.8, None, None, 13.6),
    ("sliding window@5", "unknown", 23.1, 10.0, None, None, 14.0),
    ("F-PAD@1", "randomSplit1", 41.5, 28.5, 43.4, 29.1, 24.8),
    ("F-PAD@5", "randomSplit1", 50.8, 34.2, 51.6, 34.6, 28.1),
    ("F-PAD@1", "controlled_randomSplit1", 31.7, 19.4, 31.4, 20.8, 9.5),
    ("F-PAD@5", "controlled_randomSplit1", 37.9, 23.5, 39.0, 24.1, 10.3),
)


def reported_table() -> Table:
    rows = [
        {"method": f"{method} (reported)", "the paper's split": split}
        | {name: value and Score(value / 100) for name, value in zip(_COLUMNS, values, strict=True)}
        for method, split, *values in _TABLE_1
    ]
    return Table(
        "table1_reported",
        "Table 1 as the F-PAD paper reported it",
        "Episode mAP on ActivityNet (ANet) and THUMOS14, not measured here. The paper "
        "released neither its splits nor its episodes, so no result can be ranked against these.",
        rows,
    )
