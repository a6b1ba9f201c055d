"""Saving a user's method, and loading it again."""

import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from fpad_bench import Method, UserError, load_model, run
from fpad_bench.runs.saved_model import read_model
from tests import tiny_video
from tests.runs.test_reuse import save

pytestmark = pytest.mark.usefixtures("project")


def test_a_users_model_loads_only_with_the_class_that_the_caller_names(tiny, project):
    save(in_train=5, declared="revision = 1")
    run("mine:Mine", save_model=(file := Path("mine.safetensors")), **tiny)
    project.restart()
    with pytest.raises(UserError, match="never makes code run"):
        load_model(file)
    assert "mine" not in sys.modules
    loaded = load_model(file, "mine:Mine")
    assert (loaded.end, loaded.setup.feature_width, loaded.setup.backbone) == (7, 16, None)
    with pytest.raises(UserError, match="is a model of 'mine:Mine'"):
        load_model(file, "dense")
    with pytest.raises(UserError, match="cannot compute its features"):
        read_model(file, "cpu", "mine:Mine")
    project.restart()
    save(declared="revision = 2")
    with pytest.raises(UserError, match="is of revision 1"):
        load_model(file, "mine:Mine")


def test_a_method_without_state_is_refused_before_training(tiny):
    method = type("Bare", (Method,), {"train": lambda *_: 1 / 0, "detect": lambda *_: []})
    with pytest.raises(UserError, match="takes `state`"):
        run(method, save_model="bare.safetensors", **tiny)


def test_a_subclass_of_a_built_in_method_loads_again_on_raw_video(tmp_path):
    options = tiny_video.write(tmp_path / "data") | {"settings": tiny_video.QUICK}
    Path("child.py").write_text("from fpad_bench.methods.cdc import CDC\nclass Child(CDC): pass")
    run("child:Child", save_model=(file := Path("child.safetensors")), **options)
    method, card = read_model(file, "cpu", "child:Child")
    assert (type(method).__name__, card.features) == ("Child", None)
    np.testing.assert_equal(method.state(), load_file(file))
