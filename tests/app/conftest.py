import pytest

from tests.app.harness import Harness, write_noise


@pytest.fixture
def song(tmp_path):
    """Half a second of stereo noise."""
    return write_noise(tmp_path / "song.wav")


@pytest.fixture
def new_app():
    """Makes sessions, as separate windows would have, and closes them after the test."""
    made = []

    def make():
        made.append(Harness())
        return made[-1]

    yield make
    for harness in made:
        harness.close()


@pytest.fixture
def app(new_app, song):
    """A session with `song` open, and no steps."""
    harness = new_app()
    harness.open(song)
    return harness
