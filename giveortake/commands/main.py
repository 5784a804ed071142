"""The `giveortake` command: finds the subcommand, and turns every expected failure into a line or two."""

import errno
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from giveortake.commands.shared.process import exit_on_termination, prepare_process, writable_kernel_cache

# Each is the `command` in the module of its name. The summaries stand here so that --help imports nothing.
SUBCOMMANDS = {
    "demo": "Train on the shipped examples, then serve them.",
    "train": "Train a model on a table.",
    "train-forecast": "Train a forecaster on one time series or many.",
    "predict": "Give each row of a table an estimate and an interval.",
    "forecast": "Forecast the next steps, with intervals.",
    "evaluate": "Check a bundle's coverage and bias against true values.",
    "recalibrate": "Update a bundle's intervals with fresh rows.",
    "compare": "Test whether a new bundle is worse than an old one.",
    "inspect": "Show what a bundle holds.",
    "serve": "Serve bundles over HTTP.",
    "compile": "Compile the kernels now, not on first use.",
}
MISTAKE = 2


class Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            return None
        command: click.Command = import_module(f"giveortake.commands.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUBCOMMANDS.items()))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            _refuse_repeats(command, click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        from giveortake.commands.shared.console import command_line_messages, say
        from giveortake.errors import Refusal

        prepare_process()
        exit_on_termination()
        ctx.with_resource(writable_kernel_cache())
        try:
            with command_line_messages():
                return super().invoke(ctx)
        except click.UsageError as error:
            path = (error.ctx or ctx).command_path
            say(f"Error: {error.format_message()}\nSee {path} --help.")
        except Refusal as refusal:
            say(f"Error: {refusal.message}")
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            # Python flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except MemoryError:
            say("Error: There is not enough memory. Use fewer rows or columns, or a lower --jobs.")
        except OSError as error:
            say(f"Error: {_explain(error)}")
        ctx.exit(MISTAKE)


def _refuse_repeats(command: click.Command, context: click.Context, arguments: list[str]) -> None:
    """click would silently take the last value of an option that is given twice."""
    _, _, given = command.make_parser(context).parse_args(list(arguments))
    for option in given:
        is_single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if is_single and given.count(option) > 1:
            raise click.UsageError(
                f"{option.opts[-1]} takes one value, and is given more than once.", context
            )


def _explain(error: OSError) -> str:
    place = f' "{error.filename}"' if error.filename else " the output"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "No space left" in str(error):
        return f"The disk is full, so{place} was not written. Free some space, or write elsewhere."
    return f"Cannot use{place}: {error.strerror}." if error.filename and error.strerror else str(error)


@click.group("giveortake", cls=Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="giveortake")
def main() -> None:
    """Estimates with calibrated prediction intervals: 42, give or take 3."""


if __name__ == "__main__":
    main(prog_name="giveortake")
