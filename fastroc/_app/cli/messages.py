"""Tell the user what happened, on stderr and in the command line's terms."""

import contextlib
import re
from collections.abc import Iterator

import typer

from fastroc._errors import worded
from fastroc._extras import MissingExtra, needs_extra

# The API's words whose flag is not simply the keyword with dashes.
_FLAGS = {
    "pos_label": "--positive",
    "neg_label": "--negative",
    "rng": "--seed",
    "n_resamples": "--resamples",
    "n_permutations": "--permutations",
    "n_repeats": "--repeats",
    "n_cases": "--cases",
    "n_controls": "--controls",
    "second_auc": "--other-auc",
    "covariates": "--covariate",
    "groups": "--group",
    "effects": "--score-scale",
    "total_counts": "--normalize",
    "costs": "--cost",
    "y": "--outcome",
    "event": "--outcome",
    "labels": "--outcome",
    "x": "the marker",
    "X": "the data",
}


def say(message: str) -> None:
    typer.echo(printable(message), err=True)


def printable(text: str) -> str:
    """Names come from files, and control characters in them would drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def as_flag(argument: str) -> str:
    return _FLAGS.get(argument, "--" + argument.replace("_", "-"))


@contextlib.contextmanager
def one_message() -> Iterator[None]:
    """End any failure that the user can mend with one line and status 1."""
    try:
        with needs_extra("app", "This command"):
            yield
    except BrokenPipeError:
        raise  # Typer ends quietly when a reader such as `head` has had enough.
    except (ValueError, TypeError) as error:
        message = worded(error, as_flag)
    except (MissingExtra, OSError, RuntimeError) as error:
        message = str(error)
    except MemoryError:
        message = "there is not enough memory; use fewer markers or resamples"
    else:
        return
    say(f"Error: {message}")
    raise typer.Exit(1)
