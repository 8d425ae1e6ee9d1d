from pathlib import Path

from tests.io.media import SAMPLES


def test_a_picture_shows_the_default_track_unless_another_is_chosen(command):
    def drawn(name, *options):
        assert command("picture", SAMPLES / "two-tracks.mkv", "-o", name, *options)[0] == 0
        return Path(name).read_bytes()

    assert drawn("default.png") == drawn("main.png", "--track", 2) != drawn("commentary.png", "--track", 1)
