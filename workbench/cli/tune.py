"""`stem-workbench tune`."""

import argparse
from pathlib import Path

from workbench.cli.arguments import seconds
from workbench.cli.chains import chosen_chain, declare_chain, time_span
from workbench.cli.common import chosen_pairs, declare_output, declare_references
from workbench.cli.run import Terminal
from workbench.core.messages import shown
from workbench.evaluation.score_text import decimals_to_tell_apart, score_text
from workbench.evaluation.tuning.tuner import JUDGED_S
from workbench.tasks.export import require_free
from workbench.tasks.tune import ChainTuner, TunedStep, require_recipe_name


def declare(parser: argparse.ArgumentParser) -> None:
    help = "a mixture; or a folder of stems, a .stem.mp4 or a folder of those, which bring their own references"
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=help)
    declare_references(parser, required=False)
    declare_chain(parser)
    help = "a parameter to search, or STEP.KEY; by default those that the window's Find best settings searches"
    parser.add_argument("--vary", action="append", default=[], metavar="KEY", help=help)
    help = f"how much of each song is judged, in excerpts; default: {JUDGED_S:g}, inf for all"
    parser.add_argument("--seconds", type=seconds, help=help)
    help = "judge only this span, such as 1:05-1:30, and make the best settings a region there"
    parser.add_argument("--span", type=time_span, metavar="START-STOP", help=help)
    declare_output(parser, "RECIPE", "a .json file")


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    chain = chosen_chain(options, terminal)
    require_recipe_name(options.output)
    inputs = [*options.inputs, *chain.files, *filter(None, [options.references])]
    require_free([options.output], inputs, options.overwrite)
    tuner = ChainTuner(chain, options.vary, chosen_pairs(options), options.seconds, terminal, options.span)
    for tuned in tuner.tune_files(options.inputs, options.references):
        _print_step(tuned.steps[-1], tuned.song_count)
    tuned.save(options.output)
    terminal.written([options.output])


def _print_step(step: TunedStep, song_count: int) -> None:
    settings = " ".join(f"{key}={value}" for key, value in step.settings.items())
    decimals = decimals_to_tell_apart(step.before_db, step.after_db)
    before, after = score_text(step.before_db, decimals), score_text(step.after_db, decimals)
    print(f"{step.method}: {settings}: mean SI-SDR {before} -> {after} dB")
    for aim, count in step.aims.most_common():
        print(f"  for {shown(aim)} in {count} song(s)" if song_count > 1 else f"  for {shown(aim)}")
    for note in step.notes:
        print(f"  {shown(note)}")
