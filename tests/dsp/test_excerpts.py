import numpy as np
import pytest

from workbench.dsp.excerpts import excerpt_spans, merged_spans


@pytest.mark.parametrize("placement", ["even", "centred", "uneven"])
@pytest.mark.parametrize("stop", [101, 349, 400, 401, 407, 100_000])
def test_excerpts_are_disjoint_and_inside_and_cover_a_short_span(placement, stop):
    spans = excerpt_spans(100, stop, 6, 50, placement)
    assert (np.diff([100, *np.ravel(spans), stop]) >= 0).all()
    if stop <= 400:
        assert merged_spans(spans) == [(100, stop)]
    else:
        assert [last - first for first, last in spans] == [50] * 6


def test_even_excerpts_reach_the_ends_and_centred_ones_do_not():
    assert excerpt_spans(0, 90, 3, 10) == [(0, 10), (40, 50), (80, 90)]
    assert excerpt_spans(0, 90, 3, 10, "centred") == [(10, 20), (40, 50), (70, 80)]
