"""What the name of a stem or reference says that it holds."""

import re
from dataclasses import dataclass, replace

VOCALS, DRUMS, BASS = "vocals", "drums", "bass"
REST = "rest"
"""What the other stems leave."""
RESIDUAL = "residual"
"""What the other stems leave, a `REST` among them."""
MIXTURE = "mixture"


@dataclass(frozen=True)
class Meaning:
    source: str = ""
    """Such as `VOCALS` or "guitar". It is empty for a name that says nothing, such as "source-1"."""
    inverted: bool = False
    """The name stands for everything but that source, as "accompaniment" does."""
    whole: bool = False
    """The name stands for all of that source. "Vox" does, while "lead vocals" and "kick" may be one part of it."""
    presumed: bool = False
    """It holds only for a song that has that source. A "foreground" is the vocals, unless nobody sings."""

    @property
    def is_collective(self) -> bool:
        """It stands for what is left without some source, or beside the other stems."""
        return self.inverted or self.source in (REST, RESIDUAL)


def _words_for(source: str, words: str, inverted: bool = False, whole: bool = True) -> dict[str, Meaning]:
    return dict.fromkeys(words.split(), Meaning(source, inverted, whole))


# These decide wherever they stand in a name. Of several the last one counts, as in "bass drum".
_MAIN_WORDS = {
    **_words_for(VOCALS, "vocals vocal vox voc voice voices singing singer singers acapella acappella speech"),
    **_words_for(VOCALS, "choir bgv bv bvs", whole=False),
    **_words_for(VOCALS, "accompaniment instrumental instrumentals karaoke novocals", inverted=True),
    **_words_for(DRUMS, "drums drum drumkit drumset percussion percussions perc percussive transient transients"),
    **_words_for(DRUMS, "kick snare hihat hihats hat hats tom toms cymbal cymbals overhead overheads", whole=False),
    **_words_for(DRUMS, "clap claps shaker tambourine conga congas bongos cajon castanets cowbell", whole=False),
    **_words_for(DRUMS, "harmonic tonal nodrums", inverted=True),
    **_words_for(BASS, "bass bassline"),
    **_words_for(BASS, "nobass", inverted=True),
}
_INSTRUMENTS = (
    "organ strings violin viola cello harp flute clarinet oboe bassoon brass trumpet trombone accordion banjo ukulele "
    "glockenspiel marimba vibraphone"
)
# These count only in a name without a main word, so that "bass guitar" is a bass.
_INSTRUMENT_WORDS = {
    **_words_for("guitar", "guitar guitars gtr"),
    **_words_for("piano", "piano keys keyboard keyboards"),
    **_words_for("synth", "synth synths synthesizer"),
    **_words_for("saxophone", "saxophone sax"),
    **{word: Meaning(word, whole=True) for word in _INSTRUMENTS.split()},
}
# These count only at the end of a name, and not in "vocals backing". Elsewhere they are too often part of a title.
_CLOSING_WORDS = {
    **_words_for(VOCALS, "backing accomp inst instr instruments music", inverted=True),
    **_words_for(REST, "rest other others remainder"),
    "foreground": Meaning(VOCALS, whole=True, presumed=True),
    "background": Meaning(VOCALS, inverted=True, whole=True, presumed=True),
    **_words_for(RESIDUAL, "residual residue"),
    **_words_for(MIXTURE, "mixture"),
}
_NEGATIONS = {"no", "non", "without", "minus"}
_FILLERS = {"track", "stem", "kit", "all"}
_LIST_SEPARATOR = re.compile(r"[&+,/]|(?<![^\W_])(?:and|with)(?![^\W_])", re.IGNORECASE)


def meaning_of(name: object) -> Meaning:
    """Case and punctuation do not matter. Python callers may use any key as a name.

    A list of sources, such as "Guitar and voice", is none of them. What comes before a dash is a song's title.
    """
    listed = _LIST_SEPARATOR.split(str(name).rpartition(" - ")[2])
    sources = {_meaning_of_words(_words(entry)).source for entry in listed} - {""}
    return Meaning() if len(sources) > 1 else _meaning_of_words(_words(str(name)))


def _meaning_of_words(words: list[str]) -> Meaning:
    for table in (_MAIN_WORDS, _INSTRUMENT_WORDS):
        if known := [index for index, word in enumerate(words) if word in table]:
            return _in_context(words, known[-1], table[words[known[-1]]])
    unnumbered = [index for index, word in enumerate(words) if not word.isdigit()]
    if unnumbered and words[unnumbered[-1]] in _CLOSING_WORDS:
        return _in_context(words, unnumbered[-1], _CLOSING_WORDS[words[unnumbered[-1]]])
    return Meaning()


def plain_name(name: str) -> str:
    """One spelling for all names of the same thing, such as "Vox" and "vocals"."""
    meaning = meaning_of(name)
    if not meaning.whole:
        return str(name).casefold()
    return f"no {meaning.source}" if meaning.inverted else meaning.source


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return [word for word in re.findall(r"[^\W\d_]+|\d+", spaced.casefold()) if word not in _FILLERS]


def _in_context(words: list[str], index: int, meaning: Meaning) -> Meaning:
    negated = index > 0 and words[index - 1] in _NEGATIONS
    stands_alone = len(words) == (2 if negated else 1)
    return replace(meaning, inverted=meaning.inverted != negated, whole=meaning.whole and stands_alone)
