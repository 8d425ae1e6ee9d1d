"""The four usual stems look the same in every song."""

import pytest

from workbench.app.staging import Staging
from workbench.app.stem_colours import StemColours
from workbench.app.take_out import FOUR_STEMS, take_out_instruments

USUAL = {"vocals": "#dd85c2", "drums": "#56b4e9", "bass": "#f0a330", "other": "#2fc49a"}


def take_out(app, colours, *clicks):
    for instruments in clicks:
        take_out_instruments(app.session, instruments)
        app.settle()
    rendition = app.session.rendition
    return {rendition.name(lane): colours.of(lane) for lane in rendition.lanes}


@pytest.mark.parametrize("first", [(), (["vocals"],), (["bass"], ["drums"])])
def test_the_order_of_taking_stems_out_does_not_change_their_colours(app, first):
    assert take_out(app, StemColours(app.session, Staging(app.session)), *first, FOUR_STEMS) == USUAL


def test_saved_colours_win_over_the_usual_ones(app, tmp_path):
    colours = StemColours(app.session, Staging(app.session))
    take_out(app, colours, FOUR_STEMS)
    app.documents.save(tmp_path / "song.stemproject", {"colours": {"step-1/bass": USUAL["vocals"]}})
    app.settle()
    app.open(tmp_path / "song.stemproject")
    shown = take_out(app, colours)
    assert (shown["bass"], shown["drums"], len(set(shown.values()))) == (USUAL["vocals"], USUAL["drums"], 4)
