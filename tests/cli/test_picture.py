from pathlib import Path

from tests.io.media import SAMPLES


def test_a_picture_shows_the_default_track_unless_another_is_chosen(command):
    def drawn(name, *options):
        assert command("picture", SAMPLES / "two-tracks.mkv", "-o", name, *options)[0] == 0
        return Path(name).read_bytes()

    assert drawn("default.png") == drawn("main.png", "--track", 2) != drawn("commentary.png", "--track", 1)


def test_a_failed_picture_names_its_file(command):
    code, printed, error = command("picture", SAMPLES / "two-tracks.mkv", "--track", 1, "--start", 30, "-o", "late.png")
    assert (code, printed) == (1, "")
    assert "two-tracks.mkv: the start must lie" in error[0]
