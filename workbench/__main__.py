"""The `stem-workbench` command: a subcommand if one is named, and otherwise the window."""

import gc
import os
import sys

_GC_THRESHOLD = 20_000


def main() -> int:
    # We spread work over threads ourselves; a BLAS pool on top only spins, and slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The imports make many objects that stay. At Python's usual threshold of 700, it searches them again and again.
    gc.set_threshold(_GC_THRESHOLD)
    from workbench.cli import arguments, interrupts

    if sys.argv[1:] and sys.argv[1] in arguments.COMMANDS:
        interrupts.exit_at_once_on_interrupt()
    options = arguments.parse(sys.argv[1:])
    if options.command:
        from workbench.cli.run import run

        interrupts.start_watchdog()
        status = run(options)
        gc.freeze()  # The process ends here, so a last search for garbage would only delay that.
        return status
    try:
        from workbench.ui.application import run_window
    except ImportError as error:
        print(
            f"stem-workbench: the window cannot start ({error}). docs/install.md lists the libraries it needs.",
            file=sys.stderr,
        )
        return 1
    return run_window(options.paths, options.demo, options.plugin)


if __name__ == "__main__":
    sys.exit(main())
