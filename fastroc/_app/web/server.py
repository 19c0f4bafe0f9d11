"""Run the local page until it is told to stop."""

import signal
import socket
import sys
import tempfile
from pathlib import Path

import waitress  # type: ignore[import-untyped,unused-ignore]

from .routes import create_app

_LOOPBACK = "127.0.0.1"
# Closing the terminal sends SIGHUP, which Windows lacks.
_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def serve(port: int, max_upload_mb: int) -> None:
    """Serve the page on loopback; port 0 picks a free one. Uploads are deleted on stopping."""
    if not 0 <= port < 2**16:
        raise ValueError(f"the port is {port}; choose one from 0 to 65535")
    if max_upload_mb < 1:
        raise ValueError(f"the upload limit is {max_upload_mb} MB; allow at least 1")
    previous = {stop: signal.signal(stop, _stop) for stop in _STOPS}
    try:
        with tempfile.TemporaryDirectory(prefix="fastroc-") as folder:
            _run(Path(folder), port, max_upload_mb)
    except KeyboardInterrupt:
        pass
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)


def _run(folder: Path, port: int, max_upload_mb: int) -> None:
    app = create_app(folder, max_upload_mb)
    # Waitress stores a whole request before the app sees it, so it needs a limit too. A looser
    # one lets the app explain a near miss.
    limit = 2 * app.config["MAX_CONTENT_LENGTH"]
    try:
        # Waitress's own socket allows reuse, under which Windows lets two servers share a port.
        listening = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise ValueError(f"cannot use port {port} ({error.strerror}); choose another") from None
    server = waitress.create_server(app, sockets=[listening], max_request_body_size=limit)
    try:
        url = f"http://{_LOOPBACK}:{server.effective_port}/"
        print(f"Open {url} in your browser. Press Ctrl-C to stop.", file=sys.stderr, flush=True)
        server.run()
    finally:
        server.close()


def _stop(*_: object) -> None:
    # A second signal must not interrupt the deletion of the uploads.
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt
