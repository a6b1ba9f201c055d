"""What published hub models were trained on."""

import re
from pathlib import Path

_SSV2 = "something_something_v2"
# A model of these types began on web data, whatever its name.
_WEB_TYPES = ("xclip", "clip", "siglip", "dinov2")

# Whole names, and all that those models saw beside the data sets that their names spell out.
_PUBLISHED = {
    r"microsoft/xclip-(base-patch32|base-patch16|large-patch14)(-16-frames)?": ["kinetics400"],
    r"microsoft/xclip-(base-patch16|large-patch14)-kinetics-600(-16-frames)?": [],
    # The few-shot models may have begun from the Kinetics-400 one, and in doubt a class overlaps.
    r"microsoft/xclip-base-patch16-((hmdb|ucf)-(2|4|8|16)|zero)-shot": ["kinetics400"],
    r"facebook/dinov2-(small|base|large|giant)": ["imagenet1k"],
    r"microsoft/resnet-(18|26|34|50|101|152)": ["imagenet1k"],
    r"facebook/convnext-(tiny|small|base|large)-224": ["imagenet1k"],
    r"google/vit-(base|large)-patch(16|32)-(224|384)(-in21k)?": ["imagenet21k", "imagenet1k"],
    r"mcg-nju/videomae-(small|base|large|huge)(-short)?(-finetuned-kinetics)?": ["kinetics400"],
    r"mcg-nju/videomae-(small|base)(-short)?(-finetuned)?-ssv2": [],
    r"facebook/timesformer-(base|hr)-finetuned-(k400|k600|ssv2)": ["imagenet21k", "imagenet1k"],
}
_IN_A_NAME = {
    **{rf"(kinetics|\bk)\W?{size}": f"kinetics{size}" for size in (400, 600, 700, 710)},
    r"\bucf(\W?101)?\b(?!\W?crime)": "ucf101",
    r"\bhmdb": "hmdb51",
    r"\bssv2": _SSV2,
}


def hub_lineage(name: str, model_type: str) -> list[str]:
    """A folder's name can add a data set, but never makes the lineage known."""
    is_folder = Path(name).is_dir()
    lower = (Path(name).resolve().name if is_folder else name).lower().replace("_", "-")
    known = [seen for pattern, seen in _PUBLISHED.items() if re.fullmatch(pattern, lower)]
    named = [data_set for pattern, data_set in _IN_A_NAME.items() if re.search(pattern, lower)]
    if model_type in _WEB_TYPES:
        return ["web", *(known[0] if known else []), *named]
    return [*(known[0] if known else ["unknown"]), *named]
