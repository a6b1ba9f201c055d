"""Figures that papers report. They are shown with the boards, and never ranked."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fpad_bench.report.boards.board import Board
from fpad_bench.report.tables import ReportTable, Score


class Reported(NamedTuple):
    """Figures that are of one `family` of splits stand only with that family."""

    track: str
    datasets: tuple[str, ...]
    table: ReportTable
    family: str = ""

    def applies_to(self, board: Board) -> bool:
        conditions = board.experiment.conditions
        return (
            not (conditions.synthetic or conditions.development)
            and conditions.track == self.track
            and conditions.dataset in self.datasets
            and self.family in ("", *(board.experiment.on_split[s].family for s in board.splits))
        )


def _rows(columns: Sequence[str], *rows: tuple[Any, ...]) -> list[dict[str, Any]]:
    """Numbers are percentages."""
    return [
        {"method": f"{method} (reported)"}
        | {
            column: Score(value / 100) if isinstance(value, float) else value
            for column, value in zip(columns, values, strict=True)
        }
        for method, *values in rows
    ]


_FIVE_WAY = ReportTable(
    "table1_reported",
    "Table 1 as the F-PAD paper reported it",
    "Episode mAP in % on ActivityNet (ANet) and THUMOS14, not measured here; @1 and @5 are the "
    "shots. The paper trains C3D on raw video, from Sports-1M weights, and released neither its "
    "splits nor its episodes: its splits only share their names with ours, and its controlled "
    "THUMOS14 split has 11 base and 9 novel classes. It takes the CDC and sliding window rows "
    "from Yang, He and Porikli (2018). That sliding window is their trained matching network, "
    "not our sliding-window.",
    _rows(
        [
            "the paper's split",
            *("ANet 1.2 @0.5", "ANet 1.2 avg", "ANet 1.3 @0.5", "ANet 1.3 avg", "THUMOS14 @0.5"),
        ],
        ("CDC@1", "unknown", 8.2, 2.4, None, None, 6.4),
        ("CDC@5", "unknown", 8.6, 2.5, None, None, 6.5),
        ("sliding window of Yang et al.@1", "unknown", 22.3, 9.8, None, None, 13.6),
        ("sliding window of Yang et al.@5", "unknown", 23.1, 10.0, None, None, 14.0),
        ("F-PAD@1", "randomSplit1", 41.5, 28.5, 43.4, 29.1, 24.8),
        ("F-PAD@5", "randomSplit1", 50.8, 34.2, 51.6, 34.6, 28.1),
        ("F-PAD@1", "controlled_randomSplit1", 31.7, 19.4, 31.4, 20.8, 9.5),
        ("F-PAD@5", "controlled_randomSplit1", 37.9, 23.5, 39.0, 24.1, 10.3),
    ),
    sources=[
        "Xu, Sun, Tzeng, Das, Saenko and Darrell (2020). Revisiting Few-shot Activity Detection "
        "with Class Similarity Control. https://arxiv.org/abs/2004.00137"
    ],
)
_ONE_WAY = ReportTable(
    "one_way_reported",
    "One-way figures as others reported them",
    "mAP@0.5 in % with several instances a query, as MICLAB-BUPT/VAL-VLM lists them; not measured "
    "here. Their queries always hold the class, so our nearest figure is positives mAP. The code "
    "of FS-QAT and Chain-of-Evidence draws unpublished episodes, and filters videos by the length "
    "of their instances. None of them uses our reference features.",
    _rows(
        [
            "ActivityNet 1.3, 1-shot",
            "ActivityNet 1.3, 5-shot",
            "THUMOS14, 1-shot",
            "THUMOS14, 5-shot",
        ],
        ("Common action localization, Yang et al. 2020", 42.1, 43.9, 7.5, 8.6),
        ("FS-QAT, Nag et al. 2021", 44.9, 51.8, 9.1, 13.8),
        ("Chain-of-Evidence", 54.9, 58.7, 14.1, 18.2),
    ),
    sources=[
        "Yang, Hu, Mettes and Snoek (2020). Localizing the Common Action Among a Few Videos. ECCV.",
        "FS-QAT: Nag, Zhu and Xiang (2021). Few-Shot Temporal Action Localization with Query "
        "Adaptive Transformer. https://arxiv.org/abs/2110.10552",
        "Qi, Ji, Yun, Zhang and Ma (2025). Chain-of-Evidence Multimodal Reasoning for Few-shot "
        "Temporal Action Localization. https://arxiv.org/abs/2504.13460",
    ],
)
_ZERO_SHOT = ReportTable(
    "zero_shot_reported",
    "Zero-shot figures as others reported them",
    "mAP in % on THUMOS14's 75/25 splits, averaged over tIoU 0.3:0.7; not measured here. T3AL and "
    "FreeZAD score the validation and test videos together, and we score the test videos. Only "
    "MGCA-Net trains on the base classes, as dense does. None of them uses our reference features.",
    _rows(
        ["training", "THUMOS14 75/25"],
        ("T3AL", "none", 9.2),
        ("FreeZAD", "none", 10.0),
        ("CASCADE", "none", 13.7),
        ("MGCA-Net", "on base classes, with visual features", 48.0),
    ),
    sources=[
        "T3AL: Liberatori, Conti, Rota, Wang and Ricci (2024). Test-Time Zero-Shot Temporal Action "
        "Localization. https://arxiv.org/abs/2404.05426",
        "FreeZAD: Training-Free Zero-Shot Temporal Action Detection with Vision-Language Models "
        "(2025). https://arxiv.org/abs/2501.13795",
        "CASCADE: Tang, Liang, Jiang, Liu, Zheng and Hu (2026). Decompose and Conquer: "
        "Compositional Reasoning for Zero-Shot Temporal Action Localization. AAAI. "
        "https://github.com/iLearn-Lab/AAAI26-CASCADE",
        "Fang and Hong (2025). MGCA-Net: Multi-Grained Category-Aware Network for Open-Vocabulary "
        "Temporal Action Localization. https://arxiv.org/abs/2511.13039",
    ],
)
REPORTED = (
    Reported("five-way", ("thumos14", "activitynet12", "activitynet13"), _FIVE_WAY),
    Reported("one-way", ("thumos14", "activitynet13"), _ONE_WAY, "common_action"),
    Reported("zero-shot", ("thumos14",), _ZERO_SHOT, "zero_shot_75_25"),
)
