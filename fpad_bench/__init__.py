"""A benchmark for few-shot temporal activity detection that controls for pretraining overlap."""

from importlib import import_module
from time import time
from typing import Any

__version__ = "0.2.0"
IMPORTED_AT = time()

# Resolved on first use, so that importing the package costs nothing.
_API = {
    "UserError": "common.errors",
    "load_dataset": "data.dataset",
    "open_features": "data.features.store",
    "check_data": "data.check",
    "download_data": "data.download",
    "score": "tools.score_file",
    "find_overlap": "overlap.tables",
    "load_split": "splits.split",
    "make_split": "splits.making",
    "import_split": "splits.making",
    "save_split": "splits.making",
    "verify_splits": "splits.verifying",
    "audit_splits": "splits.audit",
    "catalogue": "tools.catalogue",
    "run": "runs.run",
    "write_episodes": "tools.episode_file",
    "score_episodes": "tools.self_reported",
    "sweep": "sweeps.sweep",
    "extract": "tools.extract",
    "detect": "tools.detect",
    "demo": "studies.demo",
    "make_report": "report.build",
    "verify_report": "report.verify",
    "rescore": "results.record",
    "load_results": "results.frame",
    "load_result": "results.result",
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
