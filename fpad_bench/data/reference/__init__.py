"""THUMOS14 as it ships with the package. `tools.build_reference` writes these files."""

from pathlib import Path

DATASET = "thumos14"
NAME = "reference"
FOLDER = Path(__file__).with_name(DATASET)
ANNOTATIONS = FOLDER / "annotations"
FEATURES = FOLDER / "features" / NAME
