import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from fpad_bench.backbones import whole_clips
from fpad_bench.backbones.c3d import C3D
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.checkpoints import save_c3d
from fpad_bench.common.errors import UserError
from fpad_bench.data.video.frames import Framing, read_frames
from fpad_bench.data.video.writing import write_video
from fpad_bench.results.retrieval import load_leakage
from fpad_bench.retrieval.items import folder_items
from fpad_bench.retrieval.measure import measure_leakage

CLASSES = ["Archery", "Bowling", "Nunchucks", "YoYo"]


def picture(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(256, size=(20, 24, 3), dtype="u1")).save(
        path
    )


def groups(folder, names, pattern=None):
    for seed, name in enumerate(names):
        picture(folder / name, seed)
    items, files = folder_items([folder], pattern)
    source = {files[key]: one for key, one in zip(items.keys, items.sources, strict=True)}
    sources = [source[folder / name] for name in names]
    return [sources.index(one) for one in sources]


@pytest.fixture
def options(tmp_path, monkeypatch):
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(tmp_path / "cache"))
    for seed in range(12):
        picture(tmp_path / "clips" / CLASSES[seed % 4] / f"{seed}.png", seed)
    for seed, (name, lineage) in enumerate({"kinetic": ["kinetics400"], "plain": []}.items()):
        torch.manual_seed(seed)
        model = C3D(1 / 32, Framing(16, 16, 16), 8)
        model.pretrained_on = lineage
        save_c3d(model, tmp_path / f"{name}.safetensors")
    return {"clips": tmp_path / "clips", "backbones": sorted(tmp_path.glob("*.safetensors"))}


def test_a_source_is_a_subfolder_or_a_ucf101_group_or_a_file(tmp_path):
    names = ["a/v_a_g01_c01.jpg", "a/V_A_G01_C02_007.JPG", "a/v_a_g02_c01.jpg", "b/v_b_g01_c01.jpg"]
    names += ["a/film/1.png", "a/film/more/2.png", "b/film/1.png", "a/film_1.png", "a/film_2.png"]
    assert groups(tmp_path, names) == [0, 0, 2, 3, 4, 4, 6, 7, 8]


def test_a_pattern_declares_the_sources_across_classes(tmp_path):
    names = ["a/x_1.png", "a/x_2.png", "b/x_3.png", "b/y_1.png"]
    assert groups(tmp_path, names, r"(.+)_\d") == [0, 0, 0, 3]
    with pytest.raises(UserError, match=r"y_1\.png: its name does not match"):
        folder_items([tmp_path], "x_")
    with pytest.raises(UserError, match="not a regular expression"):
        folder_items([tmp_path], "(")


def test_sources_that_share_a_file_are_one(tmp_path):
    for name, seed in {"p/1": 0, "p/2": 1, "q/1": 1, "q/2": 2, "r/1": 2, "s/1": 3}.items():
        picture(tmp_path / "a" / f"{name}.png", seed)
    assert folder_items([tmp_path])[0].sources == ["a/p"] * 5 + ["a/s"]


def test_what_archivers_and_file_managers_leave_is_passed_over(options):
    clean = folder_items([options["clips"]])[0]
    for name in ("__MACOSX/Archery/._0.png", "Archery/._0.png", "Archery/Thumbs.db", "notes.txt"):
        (options["clips"] / name).parent.mkdir(parents=True, exist_ok=True)
        (options["clips"] / name).write_text("junk")
    assert folder_items([options["clips"]])[0] == clean


def test_the_lineage_says_what_was_seen_unless_a_list_does(options, tmp_path):
    kinetic, plain = measure_leakage(**options).backbones
    assert (kinetic.seen, kinetic.seen_by, plain.seen) == (CLASSES[:2], "the matcher", [])
    (tmp_path / "seen.csv").write_text("class\r\n yo-yo\r\n\r\nNUNCHUCKS\r\n")
    seen = {"plain": tmp_path / "seen.csv", "kinetic": "None"}
    (contrast,) = measure_leakage(**options, seen=seen).contrasts
    assert (contrast.first, contrast.seen) == ("plain", CLASSES[2:])
    declared = measure_leakage(**options, pretrained_on={"plain": "ucf101"}).backbone("plain")
    assert (declared.seen, declared.pretrained_on) == (CLASSES, ["ucf101"])


def test_only_new_files_and_new_weights_are_embedded(options, monkeypatch):
    options["seen"], counts, embed = {"kinetic": CLASSES[:2]}, [], whole_clips.whole_features

    def counted(backbone, files, are_pictures):
        counts.append(len(files))
        return embed(backbone, files, are_pictures)

    monkeypatch.setattr(whole_clips, "whole_features", counted)
    first = measure_leakage(**options)
    assert first.backbones[0].ap != first.backbones[1].ap
    assert (measure_leakage(**options), counts) == (first, [12, 12])
    picture(options["clips"] / "Archery/0.png", 99)
    assert measure_leakage(**options).items_hash != first.items_hash
    assert counts == [12, 12, 1, 1]
    for path in options["clips"].with_name("cache").glob("retrieval/*/*.npz"):
        path.write_bytes(path.read_bytes()[:100])
    measure_leakage(**options)
    assert counts[4:] == [12, 12]


def test_a_clip_is_one_window_spread_over_it_and_a_picture_stands_upright(options, tmp_path):
    frames = np.random.default_rng(0).integers(256, size=(48, 16, 16, 3), dtype=np.uint8)
    write_video(clip := tmp_path / "clip.mp4", frames, 8)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(frames[0])).save(tmp_path / "turned.png", exif=exif)
    model = load_backbone(options["backbones"][0])
    spread = read_frames(clip, (np.arange(16) * 3 + 1) / 8, model.framing)
    wanted = model(torch.from_numpy(np.stack([spread, frames[[0] * 16]]))).detach()
    found = [*whole_clips.whole_features(model, [clip], False)]
    found += whole_clips.whole_features(model, [tmp_path / "turned.png"], True)
    np.testing.assert_allclose(found, wanted, atol=1e-3)


def test_a_class_of_one_video_is_named_and_not_scored(options):
    picture(options["clips"] / "Lone/film/1.png", 50)
    picture(options["clips"] / "Lone/film/2.png", 51)
    found = measure_leakage(**options, seen={"kinetic": ["Lone", *CLASSES[:2]]})
    assert (list(found.items), found.backbones[0].seen) == (CLASSES, CLASSES[:2])
    assert found.notes[-1].endswith("from one video: Lone.")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda o: o["backbones"].pop(), "two or more different"),
        (lambda o: o["backbones"].append("xclip,fps=2"), "leave out fps"),
        (lambda o: o.update(dataset="toy"), "Give either"),
        (lambda o: o.update(seen={"kinetc": "none"}), "No backbone is called 'kinetc'"),
        (lambda o: o.update(seen={"plain": ["Archry"]}), "no class is called 'Archry'"),
        (lambda o: o.update(pretrained_on={"plain": "kinetcs"}), "neither a file nor"),
        (lambda o: o.update(clips=o["clips"] / "Archery"), "lies in no class's folder"),
        (lambda o: o.update(clips=o["clips"] / "absent"), "not a folder"),
        (lambda o: o.update(out=o["clips"]), "holds files that `leakage` did not write"),
        (lambda o: (o["clips"] / "Empty").mkdir(), "no clips or pictures of Empty"),
        (lambda o: (o["clips"] / "Archery/x.jpg").write_text("?"), r"x\.jpg: damaged"),
        (lambda o: (o["clips"] / "Archery/x.mp4").write_text("?"), r"x\.mp4: damaged"),
        (lambda o: Image.new("I;16", (9, 9)).save(o["clips"] / "Archery/x.png"), "over 8 bits"),
        (lambda o: [shutil.rmtree(o["clips"] / name) for name in CLASSES[1:]], "two classes"),
    ],
)
def test_bad_input_is_named(options, change, message):
    change(options)
    with pytest.raises(UserError, match=message):
        measure_leakage(**options)


def test_the_folder_holds_the_document_and_keeps_names_as_text(options, tmp_path):
    (options["clips"] / "Archery").rename(options["clips"] / "=1+a_b")
    options["backbones"] = dict(zip(["$x_", "b&"], options["backbones"], strict=True))
    found = measure_leakage(**options, seen={"$x_": ["=1+a_b", "Bowling"]}, out=tmp_path / "out")
    assert load_leakage(tmp_path / "out") == found
    assert "\n'=1+a_b,3,$x_," in (tmp_path / "out/tables/classes.csv").read_text()
    assert r"\$x\_ & b\& " in (tmp_path / "out/tables/extra_gain.tex").read_text()
    assert str(tmp_path) not in (tmp_path / "out/leakage.json").read_text()

    before = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*.*")}
    assert not measure_leakage(**options, seen={"$x_": "none"}, out=tmp_path / "out").contrasts
    assert all(path.read_bytes() != old for path, old in before.items())
    document = tmp_path / "out/leakage.json"
    document.write_text(document.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(UserError, match="later release"):
        load_leakage(document)
