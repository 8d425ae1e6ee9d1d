import av
import numpy as np
import pytest

import workbench
from tests.support import RATE, demo, noise
from workbench.engine.signals import Aligned, ArraySignal, Signal
from workbench.evaluation.alignment import find_delay


def delay_of(stem, mixture, early_by=0, rate=RATE):
    early = Aligned(ArraySignal(stem, rate), rate, mixture.shape[1], -early_by)
    return find_delay(early, ArraySignal(mixture, rate))


@pytest.mark.parametrize(("name", "samples"), [("bass", 0), ("bass", 1), ("flute", -1105), ("drums", 5 * RATE)])
def test_the_delay_is_exact(name, samples):
    assert delay_of(demo(name, seconds=9), demo(seconds=9), samples) == samples


def test_level_polarity_and_channel_count_do_not_matter():
    assert delay_of(-1e-4 * demo("piano").mean(axis=0, keepdims=True), demo(), -777) == -777


def test_an_mp3_without_gapless_data_is_late_by_the_codec_delay(tmp_path):
    with av.open(str(tmp_path / "bass.mp3"), "w", options={"write_xing": "0"}) as output:
        stream = output.add_stream("libmp3lame", rate=RATE, bit_rate=128_000)
        frame = av.AudioFrame.from_ndarray(demo("bass", seconds=8).copy(), format="fltp", layout="stereo")
        frame.sample_rate, frame.pts = RATE, 0
        output.mux(stream.encode(frame) + stream.encode(None))
    assert delay_of(workbench.load(tmp_path / "bass.mp3")[0], demo(seconds=8)) == -1105


@pytest.mark.parametrize("samples", [0, -200])
def test_a_loop_is_not_moved_by_a_bar(samples):
    bar = noise(1, 4000, seed=1)
    stem = np.hstack([level * bar for level in [0, *[1] * 7, 0, 0]])
    # The mixture fades the loop in and holds it a bar longer, so it matches slightly better a bar late.
    mixture = np.hstack([level * bar for level in [0, 0.5, *[1] * 7, 0]]) + noise(1, 40_000)
    assert delay_of(stem, mixture, samples, rate=8000) == samples


def test_nothing_convincing_gives_none():
    silence = np.zeros_like(demo())
    assert delay_of(demo("flute")[:, ::-1], demo()) is None
    assert delay_of(noise(samples=3 * RATE), demo()) is None
    assert delay_of(silence, demo()) is None
    assert delay_of(demo(), silence) is None
    assert delay_of(noise(samples=1), noise(samples=1)) is None


class Hour(Signal):
    """A burst of noise that sounds from `onset` for five minutes of an hour."""

    def __init__(self, onset):
        super().__init__(f"hour-{onset}", 2000, 1, 3600 * 2000)
        self.samples_read, self._onset, self._burst = 0, onset, ArraySignal(noise(1, 300 * 2000), 2000)

    def _read(self, start, stop, scope):
        self.samples_read += stop - start
        return self._burst.read(start - self._onset, stop - self._onset)


def test_a_stem_that_enters_late_is_found_from_a_bounded_amount_of_audio():
    stem, mixture = Hour(6_000_000), Hour(6_000_123)
    assert find_delay(stem, mixture) == 123
    assert max(stem.samples_read, mixture.samples_read) <= 180 * 2000


def test_the_true_stems_of_real_songs_are_aligned(corpus):
    """The bass is the hardest: its peak is the lowest and the broadest, the more so with one channel."""
    paths = sorted(corpus.glob("multitrack/*_mono/bass.flac"))
    pairs = [(workbench.load(path)[0], workbench.load(path.with_name("mixture.flac"))[0]) for path in paths]
    assert {delay_of(*pair) for pair in pairs} == {0}
