"""A benchmark for few-shot temporal activity detection that controls for pretraining overlap."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, so that importing the package costs nothing.
_API = {
    "UserError": "common.errors",
    "load_dataset": "data.dataset",
    "open_features": "data.features.store",
    "check_data": "data.check",
    "download_data": "data.download",
    "score": "runs.score_file",
    "find_overlap": "overlap.tables",
    "load_split": "protocol.splits",
    "make_split": "protocol.split_making",
    "import_split": "protocol.split_making",
    "save_split": "protocol.split_making",
    "verify_splits": "protocol.split_verifying",
    "audit_splits": "protocol.split_audit",
    "catalogue": "runs.catalogue",
    "run": "runs.run",
    "write_episodes": "runs.episode_file",
    "score_episodes": "runs.self_reported",
    "sweep": "runs.sweep",
    "extract": "runs.extract",
    "detect": "runs.detect",
    "demo": "runs.demo",
    "make_report": "report.build",
    "verify_report": "report.verify",
    "rescore": "runs.record",
    "load_result": "runs.results",
    "Method": "methods.method",
    "MethodSettings": "methods.method",
    "Clip": "protocol.views",
    "Task": "protocol.views",
    "TrainingSet": "protocol.views",
}
__all__ = list(_API)


def __getattr__(name: str) -> Any:
    if name not in _API:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_API[name]}"), name)
