"""Tell the user what happened, on stderr and in the command line's terms."""

import contextlib
import re
from collections.abc import Iterator

import typer

from fastroc._extras import MissingExtra, needs_extra

# The API's words whose flag is not simply the keyword with dashes.
_FLAGS = {
    "pos_label": "--positive",
    "neg_label": "--negative",
    "rng": "--seed",
    "n_resamples": "--resamples",
    "n_permutations": "--permutations",
    "n_cases": "--cases",
    "n_controls": "--controls",
    "costs": "--cost",
    "y": "--outcome",
    "labels": "--outcome",
    "x": "the marker",
    "X": "the data",
}
_PHRASES = {
    "pass nan_policy='omit'": "use --omit-missing",
    " (NaN, None or masked)": "",
    "pass `auc=(first, second)`": "give --other-auc",
    "pass a dict of 'fp' and 'fn', and optionally 'tp' and 'tn'": "give fp=NUMBER and fn=NUMBER",
    "pass (low, high)": "pass LOW HIGH",
    "adjust='holm'": "--adjust holm",
}


def say(message: str) -> None:
    typer.echo(printable(message), err=True)


def printable(text: str) -> str:
    """Names come from files, and control characters in them would drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def in_flags(message: str) -> str:
    for phrase, replacement in _PHRASES.items():
        message = message.replace(phrase, replacement)
    message = re.sub(r"\b(min_[a-z]+)=", r"`\1` ", message)
    return re.sub(r"`(\w+)`", lambda m: _FLAGS.get(m[1], "--" + m[1].replace("_", "-")), message)


@contextlib.contextmanager
def one_message() -> Iterator[None]:
    """End any failure that the user can mend with one line and status 1."""
    try:
        with needs_extra("app", "This command"):
            yield
    except BrokenPipeError:
        raise  # Typer ends quietly when a reader such as `head` has had enough.
    except (ValueError, TypeError) as error:
        message = in_flags(str(error))
    except (MissingExtra, OSError, RuntimeError) as error:
        message = str(error)
    except MemoryError:
        message = "there is not enough memory; use fewer markers or resamples"
    else:
        return
    say(f"Error: {message}")
    raise typer.Exit(1)
