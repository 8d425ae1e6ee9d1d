"""A stem's name says what it holds, in every bundled recipe. Stems are looked up by name, never by their scores."""

from importlib.resources import files

import numpy as np
import pytest

from tests.methods.faults import clicks_for, hum_for, noise_for
from tests.methods.made_for import loop_and_voice, melody, panned
from tests.methods.study import ALGORITHMS, RETUNED, load_parts
from tests.support import RATE, demo, recipe, stems_of, tuned, voice

BUNDLED = sorted(file.name.removesuffix(".json") for file in (files("workbench.resources") / "recipes").iterdir())
FILTERED_TWICE = ("filter-remix-ica", "remix-and-mixture-ica")


def duet():
    return {"bass": demo("bass"), "rest": demo("flute")}


def band():
    return {"bass": demo("bass"), "drums": demo("drums"), "rest": demo("flute") + demo("glockenspiel")}


def panned_duet():
    return {"source-1": panned(demo("bass"), 0.4), "source-2": panned(demo("flute"), -0.4)}


def song():
    return dict(zip(("backing", "vocals"), loop_and_voice(demo(), 1.5, melody(6)), strict=True))


def spoken_song():
    return {"vocals": voice(), "accompaniment": demo()}


def faulty_recording():
    clean = melody(3) * (np.arange(3 * RATE) % RATE < 0.6 * RATE)
    clicks, hum, noise = (fault(clean, RATE, 15) for fault in (clicks_for, hum_for, noise_for))
    return {"clean": clean, "clicks": clicks, "hum": hum, "noise": noise}


PARTS = {
    "remove-noise": faulty_recording,
    **dict.fromkeys(FILTERED_TWICE, duet),
    **dict.fromkeys(("drums-bass-rest", "hpss-filters-ica", "learned-filters-ica"), band),
    **dict.fromkeys(("karaoke", "remove-vocals"), spoken_song),
    "stereo-ica": panned_duet,
    "reduce-vocals": song,
}


def assert_rightly_named(chain, parts):
    """Of all stems, the one that bears a part's name is the most like it."""
    stems = stems_of(chain, sum(parts.values()))
    assert stems.keys() - {"residual"} == parts.keys()
    for name, part in parts.items():
        assert max(parts, key=lambda stem: np.corrcoef(part.ravel(), stems[stem].ravel())[0, 1]) == name


@pytest.mark.parametrize("name", BUNDLED)
def test_each_stem_holds_what_its_name_says(name):
    assert_rightly_named(recipe(name), PARTS[name]())


@pytest.mark.parametrize("name", FILTERED_TWICE)
@pytest.mark.parametrize("hiss", [0, 0.003])
def test_a_bass_that_carries_the_treble_of_retuned_filters_is_still_the_bass(name, hiss):
    lead = melody(3) + hiss * np.random.default_rng(0).standard_normal(melody(3).shape, np.float32)
    assert_rightly_named(tuned(recipe(name), 0, **RETUNED), {"bass": demo("bass")[:1], "rest": lead})


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("filters", [{}, RETUNED], ids=["bundled", "retuned"])
@pytest.mark.parametrize("name", FILTERED_TWICE)
def test_the_studys_song_has_its_bass_in_bass(corpus, name, filters, algorithm):
    parts, chain = load_parts(corpus), tuned(tuned(recipe(name), 0, **filters), -1, algorithm=algorithm)
    assert_rightly_named(chain, {"bass": parts["bass"], "rest": parts["vocals"]})


@pytest.mark.parametrize("name", BUNDLED)
def test_a_recipe_solos_nothing_and_mutes_only_what_it_is_meant_to_remove(name):
    chain = recipe(name)
    assert not any(fader.solo for fader in chain.faders.values())
    muted = [chain.names.get(address, address.split("/")[1]) for address, fader in chain.faders.items() if fader.muted]
    removed = {name: ["vocals"] for name in ("karaoke", "remove-vocals", "reduce-vocals")}
    assert muted == (removed | {"remove-noise": ["hum", "clicks", "noise"]}).get(name, [])


def test_by_brightness_the_treble_of_retuned_filters_puts_the_bass_last():
    chain, audio = tuned(recipe("remix-and-mixture-ica"), 0, **RETUNED), demo("bass")[:1] + melody(3)
    by_pitch, by_brightness = stems_of(chain, audio), stems_of(tuned(chain, -1, order="brightness"), audio)
    np.testing.assert_allclose(by_brightness["rest"], by_pitch["bass"], atol=1e-5)
