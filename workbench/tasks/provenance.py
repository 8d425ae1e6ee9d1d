"""Finds the tags that an export inherits from the files behind it."""

from collections.abc import Sequence
from fractions import Fraction

from workbench.core.errors import WorkbenchError
from workbench.io.encoding.tags import Tags, read_tags, shared_tags
from workbench.project.steps import MIXTURE, Source


def inherited_tags(sources: Sequence[Source]) -> tuple[Tags, list[str]]:
    """The mixture's tags, or those shared by the files that make it up, and a notice for each file that is gone.

    Audio is read from the cache, so a file that has been moved since it was opened is no reason to refuse an export.
    """
    mixture = [source for source in sources if source.id == MIXTURE]
    parts = mixture or [source for source in sources if source.role == sources[0].role]
    found, notices = [], []
    for source in parts:
        try:
            found.append(read_tags(source.path).starting_later(-Fraction(source.offset_s)))
        except WorkbenchError as error:
            notices.append(f"{error} Its tags were left out.")
    return shared_tags(found), list(dict.fromkeys(notices))
