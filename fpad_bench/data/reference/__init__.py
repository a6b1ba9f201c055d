"""The data sets that ship, laid out as a data root. `extraction.build_reference` writes them."""

from pathlib import Path

ROOT = Path(__file__).parent
#: The features' name, and the data set whose videos they describe.
NAME = "reference"
DATASET = "thumos14"
FOLDER = ROOT / DATASET
ANNOTATIONS = FOLDER / "annotations"
FEATURES = FOLDER / "features" / NAME
