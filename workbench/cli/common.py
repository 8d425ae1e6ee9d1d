"""Options that several commands share, and the description of parameters in their help."""

import argparse
import json
import math
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.cli.arguments import seconds
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Parameters
from workbench.io.encoding.choice import FORMAT_NAMES, Encoding
from workbench.io.encoding.encoder import BIT_RATES_KBPS
from workbench.tasks.export import Destination


def declare_settings(parser: argparse.ArgumentParser, help: str = "a setting from the list below") -> None:
    parser.add_argument("--set", action="append", default=[], type=_setting, metavar="KEY=VALUE", help=help)


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return name.strip(), value.strip()


def declare_output(parser: argparse.ArgumentParser, metavar: str, help: str | None = None) -> None:
    parser.add_argument("-o", "--output", required=True, type=Path, metavar=metavar, help=help)
    parser.add_argument("--overwrite", action="store_true", help="replace files that already exist")


def declare_stem_files(parser: argparse.ArgumentParser, template: str) -> None:
    """Declare which files are written, and the options that `chosen_destination` reads beside `declare_output`'s."""
    help = "if files already exist, add a number to the new ones"
    parser.add_argument("--keep-both", action="store_true", help=help)
    help = f'the names of the files within DIR, such as "{{song}} - {{stem}}"; default: {template}'
    parser.add_argument("--names", default=template, metavar="TEMPLATE", help=help)
    help = "default: wav, which is 32-bit float; flac has 24 bits, 16 bits are dithered, and same is the source's"
    parser.add_argument("--format", choices=FORMAT_NAMES, default="wav", help=help)
    declare_rates(parser)
    parser.add_argument("--extras", action="store_true", help="also write outputs that are no stems")


def declare_rates(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rate", type=int, metavar="HZ", help="the sample rate of the files; default: the source's")
    help = f"for mp3, m4a and ogg: {', '.join(map(str, BIT_RATES_KBPS))}; default: 320, and 256 for m4a"
    parser.add_argument("--bit-rate", type=int, metavar="KBPS", help=help)


def declare_practice(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--speed", metavar="X", help=f"0.5 to 1.5, or 50%% to 150%%; {default}")
    parser.add_argument("--semitones", metavar="N", help=f"a change of pitch, from -12 to 12; {default}")


def chosen_destination(options: argparse.Namespace) -> Destination:
    encoding = Encoding(options.format, options.rate, options.bit_rate)
    return Destination(options.output, encoding, options.names, options.overwrite, options.keep_both)


def declare_mixes(parser: argparse.ArgumentParser, binaural: bool = False) -> None:
    """Declare the switches that set `content` to one file in place of the stems."""
    mixes = {
        "mix": "the stems through their gains, mutes and solos, in one file",
        "karaoke": "every stem but the vocals, in one file",
    }
    if binaural:
        mixes["binaural"] = "the mix as it is heard from the stage"
    content = parser.add_mutually_exclusive_group()
    for name, help in mixes.items():
        content.add_argument(f"--{name}", dest="content", action="store_const", const=name, default="stems", help=help)


def declare_track(parser: argparse.ArgumentParser) -> None:
    help = "the audio track to read, counted from 1; default: the one that a player would choose"
    parser.add_argument("--track", type=int, metavar="N", help=help)


def declare_times(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--start", type=seconds, default=0.0, metavar="SECONDS")
    parser.add_argument("--stop", type=seconds, default=math.inf, metavar="SECONDS")


class Once(argparse.Action):
    """Refuses a second value, where argparse would drop the first without a word."""

    def __call__(
        self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        if getattr(options, self.dest) is not None:
            parser.error(f"{flag} is given twice; run the command once for each")
        setattr(options, self.dest, value)


def declare_references(parser: argparse.ArgumentParser, required: bool) -> None:
    help = "the true stems: a folder, a .stem.mp4, or a folder with one of those for each song"
    parser.add_argument("--references", required=required, action=Once, type=Path, metavar="DIR", help=help)
    parser.add_argument(
        "--pair",
        action="append",
        default=[],
        type=_pair,
        metavar="STEM=A+B",
        help="the references whose sum a stem should be; other stems pair by name, or else one to one",
    )


def _pair(text: str) -> tuple[str, list[str]]:
    stem, equals, references = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected STEM=REFERENCE[+REFERENCE]..., not {text!r}")
    return stem.strip(), [name.strip() for name in references.split("+") if name.strip()]


def chosen_pairs(options: argparse.Namespace) -> dict[str, list[str]]:
    pairs: dict[str, list[str]] = {}
    for stem, references in options.pair:
        if stem in pairs:
            raise WorkbenchError(f"--pair names {stem!r} twice; for a sum of references, write --pair {stem}=A+B")
        pairs[stem] = references
    return pairs


def entries(defaults: Parameters) -> Iterator[tuple[str, str, str, str]]:
    """Yield each parameter's name, default, permitted values and help."""
    for name, parameter in defaults.declared().items():
        domain = parameter.domain()
        needs = [f"{other}={' or '.join(map(str, values)).lower()}" for other, values in parameter.when.items()]
        if needs:
            domain += f"; with {' and '.join(needs)}"
        yield name, _as_typed(parameter.stored(getattr(defaults, name))), domain, parameter.help


def _as_typed(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value)


def describe(defaults: Parameters) -> str:
    lines = []
    for name, default, domain, help in entries(defaults):
        lines.append(f"  {name}={default}   ({domain})")
        lines += textwrap.wrap(help, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines)
