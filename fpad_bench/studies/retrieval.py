"""Does X-CLIP gain most on the classes of Kinetics-400, which it was trained on?

Four frozen backbones retrieve UCF101 frames, and JHMDB and UCF101 clips, by class. The design is in
reports/studies/retrieval/DESIGN.md.
"""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from fpad_bench.common.errors import UserError
from fpad_bench.results.retrieval import LeakageMeasurement
from fpad_bench.retrieval.measure import measure_leakage
from fpad_bench.studies.command import call_with_folders

BACKBONES = {
    "X-CLIP": "microsoft/xclip-base-patch32",
    "SigLIP": "google/siglip-base-patch16-224",
    "DINOv2": "facebook/dinov2-small",
    "ResNet-50": "microsoft/resnet-50",
}
#: The UCF101 classes that overlap Kinetics-400, as judged by Gowda et al., "A New Split for
#: Evaluating True Zero-Shot Action Recognition" (TruZe, 2021).
TRUZE = Path(__file__).with_name("truze_seen.txt")
REVIEW = Path(__file__).with_name("clips_review.toml")
_COLLECTIONS = ("jhmdb", "ucf101")
_OTHER_NAMES = {"PullUps": "pullup"}
_SHUFFLES = 2000


def retrieval_study(stills: Path, clips: Path, out: Path) -> dict[str, LeakageMeasurement]:
    """Run the three analyses, and write a folder for each.

    Args:
        stills: Holds `CLASS/`, with a frame of each of the class's source videos.
        clips: Holds `jhmdb/CLASS/` and `ucf101/CLASS/`, with a clip of each source video.
        out: The folder for the analyses.
    """
    by_truze = {name: TRUZE if name == "X-CLIP" else "none" for name in BACKBONES}
    measure = partial(measure_leakage, backbones=BACKBONES)
    on_stills = partial(measure, clips=stills)
    with TemporaryDirectory() as pooled:
        _pool(clips, Path(pooled))
        analyses = {
            "stills": partial(on_stills, title="UCF101 stills", seen=by_truze, shuffles=_SHUFFLES),
            "stills-matcher": partial(on_stills, title="UCF101 stills, by matcher", review=False),
            "clips": partial(measure, clips=pooled, title="JHMDB and UCF101 clips", review=REVIEW),
        }
        return {name: analysis(out=out / name) for name, analysis in analyses.items()}


def _pool(clips: Path, target: Path) -> None:
    for collection in _COLLECTIONS:
        if not (classes := list((clips / collection).glob("[!.]*/"))):
            raise UserError(f"{clips}: needs {collection}/CLASS/, with each class's clips.")
        for folder in classes:
            name = _OTHER_NAMES.get(folder.name, folder.name)
            (target / name).mkdir(exist_ok=True)
            for clip in folder.glob("[!.]*"):
                shutil.copyfile(clip, target / name / clip.name)


if __name__ == "__main__":
    measurements = call_with_folders(
        retrieval_study,
        __doc__,
        stills="holds CLASS/, with UCF101's frames",
        clips="holds jhmdb/CLASS/ and ucf101/CLASS/",
        out="the folder for the analyses",
    )
    for analysis, measurement in measurements.items():
        print(f"{analysis}: {measurement.summary}")
