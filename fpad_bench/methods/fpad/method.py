"""`fpad`: section 3 of the paper, on raw video through C3D or on precomputed features."""

from msgspec.structs import replace

from fpad_bench.methods.fpad.encoder import FeatureEncoder
from fpad_bench.methods.fpad.heads import Heads
from fpad_bench.methods.fpad.settings import TEST_SETTINGS, FPADSettings
from fpad_bench.methods.fpad.two_stage import TwoStage
from fpad_bench.methods.parts.trunk import Trunk

CITATION = (
    "Xu, Sun, Tzeng, Das, Saenko and Darrell (2020). Revisiting Few-shot Activity Detection with "
    "Class Similarity Control. arXiv:2004.00137."
)


class FPAD(TwoStage):
    revision = 2
    description = (
        "F-PAD as in section 3 of its paper: two class-agnostic proposal stages, then a label by "
        "cosine similarity to the supports. Written from the paper, which released no code."
    )
    citation = CITATION
    reproduction = True
    training_files = ()
    feature_trunk = FeatureEncoder
    Settings = FPADSettings
    test_settings = TEST_SETTINGS

    def build(self, trunk: Trunk) -> Heads:
        # An anchor that crosses the buffer's edge wherever it lies would never be trained.
        settings = self.settings
        anchors = tuple(one for one in settings.anchors if one <= settings.buffer_cells - 1)
        return Heads(trunk, replace(settings, anchors=anchors), trunk.embedding_width)
