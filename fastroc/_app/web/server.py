"""Run the local page until it is told to stop."""

import contextlib
import signal
import socket
import sys

import waitress  # type: ignore[import-untyped,unused-ignore]

from .routes import create_app

_LOOPBACK = "127.0.0.1"
# An address may hold a pasted list of thousands of markers.
_LONGEST_ADDRESS = 2**21


def serve(port: int, max_upload_mb: int) -> None:
    """Serve the page on loopback; port 0 picks a free one."""
    app = create_app(max_upload_mb)
    try:
        # Waitress's own socket allows reuse, under which Windows lets two servers share a port.
        listening = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise ValueError(f"cannot use port {port} ({error.strerror}); choose another") from None
    # Waitress stores a whole request before the app sees it, so it needs a limit too. A looser
    # one lets the app explain a near miss.
    limits = {
        "max_request_body_size": 2 * app.config["MAX_CONTENT_LENGTH"],
        "max_request_header_size": _LONGEST_ADDRESS,
    }
    server = waitress.create_server(app, sockets=[listening], threads=12, **limits)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.closing(server), contextlib.suppress(KeyboardInterrupt):
        url = f"http://{_LOOPBACK}:{server.effective_port}/"
        print(f"Open {url} in your browser. Press Ctrl-C to stop.", file=sys.stderr, flush=True)
        server.run()
