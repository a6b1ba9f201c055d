"""Train a small ActionFormer on an export, and score its proposals on the split's episodes.

python benchmarks/actionformer.py CHECKOUT --out FOLDER [--split randomSplit1] [--steps 600]

CHECKOUT is github.com/happyharrycn/actionformer_release, after this in its libs/utils:
python setup.py build_ext --inplace

The model, the data set class, the optimiser and the NMS are the authors'. The loop is ours, since
their train.py needs a GPU. No value was tuned on test episodes.
"""

import argparse
import json
import random
import sys
from pathlib import Path
from typing import Any

import torch

import fpad_bench
from fpad_bench.common.files import write_json
from fpad_bench.common.progress import with_progress
from fpad_bench.exchange.export import Export

WIDTH, BATCH, NOISE = 128, 8, 0.5


def config(folder: Path, export: Export) -> dict[str, Any]:
    files = {"json_file": str(folder / "annotations.json"), "feat_folder": str(folder / "features")}
    crops = {"max_seq_len": 128, "crop_ratio": [0.9, 1.0]}
    return {
        "dataset": export.actionformer | files | crops | {"file_prefix": None, "file_ext": ".npy"},
        "model": {
            "backbone_arch": [2, 2, 4],
            "regression_range": [[0, 4], [4, 8], [8, 16], [16, 32], [32, 10000]],
            "n_mha_win_size": 9,
            "embd_dim": WIDTH,
            "fpn_dim": WIDTH,
            "head_dim": WIDTH,
            "max_buffer_len_factor": 64,
        },
        "train_cfg": {"init_loss_norm": 100},
        "test_cfg": {"pre_nms_topk": 2000, "max_seg_num": 200, "voting_thresh": 0.7},
        "opt": {"learning_rate": 0.001, "weight_decay": 0.05},
    }


def train(model: Any, pieces: Any, optimiser: Any, steps: int) -> None:
    rate = optimiser.param_groups[0]["lr"]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, cycle_momentum=False)
    for _ in with_progress(range(steps), "Training"):
        batch = [pieces[number] for number in random.choices(range(len(pieces)), k=BATCH)]
        for item in batch:
            rows = item["feats"]
            item["feats"] = rows + NOISE * rows.square().mean().sqrt() * torch.randn_like(rows)
        optimiser.zero_grad()
        model(batch)["final_loss"].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()


@torch.no_grad()
def propose(model: Any, videos: Any) -> dict[str, list[dict[str, Any]]]:
    model.eval()
    results = {}
    for number in with_progress(range(len(videos)), "Proposing"):
        (found,) = model([videos[number]])
        rows = zip(found["segments"].tolist(), found["scores"].tolist(), strict=True)
        results[found["video_id"]] = [{"segment": one, "score": score} for one, score in rows]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--dataset", default="thumos14")
    parser.add_argument("--split", default="randomSplit1")
    parser.add_argument("--features", default="reference")
    parser.add_argument("--steps", type=int, default=600)
    args = parser.parse_args()
    sys.path[:0] = map(str, (args.checkout, args.checkout / "libs" / "utils"))
    from libs.core import load_config
    from libs.datasets import make_dataset
    from libs.modeling import make_meta_arch
    from libs.utils import make_optimizer

    folder, chosen = args.out / args.split, {"split": args.split, "features": args.features}
    export = fpad_bench.export_split(args.dataset, folder, class_agnostic=True, **chosen)
    (folder / "config.yaml").write_text(json.dumps(config(folder, export)))  # JSON is YAML too.
    values = load_config(folder / "config.yaml")
    random.seed(0)
    torch.manual_seed(0)
    model = make_meta_arch(values["model_name"], **values["model"])
    pieces = make_dataset("thumos", True, ["training"], **values["dataset"])
    train(model, pieces, make_optimizer(model, values["opt"]), args.steps)
    videos = make_dataset("thumos", False, ["test"], **values["dataset"])
    write_json(file := folder / "proposals.json", {"results": propose(model, videos)})

    settings = {"file": str(file), "name": "actionformer-small", "pretrained_on": []}
    for shots in (1, 5):
        options = chosen | {"shots": shots, "settings": settings, "out": args.out / "results"}
        result = fpad_bench.run("proposals", args.dataset, **options).result
        print(f"{args.split}, {shots}-shot: pooled mAP {100 * result.score:.1f}")


if __name__ == "__main__":
    main()
