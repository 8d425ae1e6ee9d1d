"""Opening songs, stems and recipes."""

from tests.support import RATE


def test_a_file_that_cannot_be_opened_leaves_the_open_song_alone(app, tmp_path):
    (tmp_path / "letter.wav").write_text("Dear all")
    app.open(tmp_path / "letter.wav")
    assert "letter.wav" in app.told
    assert app.session.rendition.mixture.length == RATE // 2
