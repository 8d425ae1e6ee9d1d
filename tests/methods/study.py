"""The material, settings and scores of the EECS351 ICA study, which docs/study.md describes."""

from dataclasses import replace

import workbench
from tests.evaluation.support import score_table
from tests.support import stems_of
from workbench.methods.ica.method import Ica

ALGORITHMS = tuple(Ica.declared()["algorithm"].options)
RETUNED = {"lowpass_steepness": 0.6, "highpass_hz": 270, "highpass_steepness": 0.69}
STEM_NAMES = {
    "bass": ("bass", "low", "source-1"),
    "vocals": ("rest", "high", "source-2"),
    "drums": ("drums", "percussive"),
}
"""Each part, with the names that its stem has in the recipes."""


def load_parts(corpus, song="musicdelta_beatles_mono"):
    return {name: workbench.load(corpus / "multitrack" / song / f"{name}.flac")[0] for name in STEM_NAMES}


def first_steps(chain, count):
    return replace(chain, steps=chain.steps[:count])


def scores(chain, parts, mixture=None):
    """BSS Eval's SDR and the SI-SDR of the parts, in mono. A part without a stem is scored as silence."""
    stems = stems_of(chain, sum(parts.values()) if mixture is None else mixture)
    references = [part.mean(axis=0) for part in parts.values()]
    estimates = [
        next((stems[name].mean(axis=0) for name in STEM_NAMES[part] if name in stems), 0 * references[0])
        for part in parts
    ]
    return score_table(references, estimates, ("sdr", "si_sdr"))
