"""The `fastroc` command."""

import atexit
import gc
import io
import sys

from ._extras import MissingExtra, needs_extra


def main() -> None:
    # Most objects here are modules' and last for good, so searching them for garbage is wasted.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        with needs_extra("app", "The command line"):
            from ._app.cli.commands import app
    except MissingExtra as error:
        sys.exit(f"Error: {error}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the console cannot show should not cost the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="fastroc")


if __name__ == "__main__":
    main()
