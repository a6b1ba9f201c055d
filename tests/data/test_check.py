import shutil

from fpad_bench import check_data
from tests import tiny_video


def test_any_video_that_the_decoder_opens_is_counted(tmp_path):
    tiny_video.write(tmp_path)
    videos = tmp_path / "colours" / "videos"
    shutil.move(videos / "test_0.mp4", videos / "test_0.MTS")
    (videos / "test_1.mp4").unlink()
    check = check_data("colours", tmp_path)
    assert (check.video_files, check.missing_video_files) == (7, 1)
