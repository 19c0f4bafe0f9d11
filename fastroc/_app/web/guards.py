"""Keep other web sites away from the page, and the page away from the network."""

import re

from flask import Response, abort, request

# Any port will do, so that the page works through a forwarded one.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        # Plotly writes its own styles.
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under "no-referrer", browsers would send the page's own forms with the origin "null".
    "Referrer-Policy": "strict-origin",
    "Cache-Control": "no-store",
}


def refuse_strangers() -> None:
    """A foreign Host is a name rebound to loopback; a foreign Origin is another site's request."""
    host = request.headers.get("Host", "")
    own_origin = f"http://{host}"
    if not _LOCAL_HOST.fullmatch(host) or request.headers.get("Origin", own_origin) != own_origin:
        abort(403, "This page answers only at the address that fastroc printed when it started.")


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint in ("static", "plotly"):
        response.headers["Cache-Control"] = "no-cache"
    return response
