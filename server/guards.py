"""What keeps other sites out: the origin and host checks, and the content security policy."""

import base64
import hashlib
import ipaddress
from collections.abc import Callable, Iterable
from functools import cache
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

from leastwise.settings import Settings


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Return the host as a numeric address, or None if it is a name."""
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost" or host.endswith(".localhost")


def script_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _content_policy(script_hashes: Iterable[str], ancestors: str) -> str:
    return "; ".join(
        [
            "default-src 'self'",
            # Plotly's WebGL traces compile their drawing code at run time.
            f"script-src 'self' 'unsafe-eval' {' '.join(script_hashes)}",
            "style-src 'self' 'unsafe-inline'",
            "img-src 'self' data: blob:",
            "font-src 'self' data:",
            "object-src 'none'",
            "base-uri 'none'",
            "form-action 'none'",
            f"frame-ancestors {ancestors}",
        ]
    )


def install_guards(server: Flask, settings: Settings, script_hashes: Callable[[], Iterable[str]]) -> None:
    """`script_hashes` is called after the first request, by when Dash has added the last of its inline scripts."""
    # Only the private server of `explore` names other ancestors; no setting does.
    policy = cache(lambda: _content_policy(script_hashes(), server.config.get("FRAME_ANCESTORS", "'self'")))
    allowed = {name.strip().lower() for name in settings.allowed_hosts.split(",") if name.strip()}
    checks_names = "*" not in allowed and bool(allowed or is_loopback(settings.host))

    @server.before_request
    def refuse_other_sites() -> None:
        host = urlsplit(f"//{request.host}").hostname or ""
        # A site can point its own name at this server, and would then be of the same origin. A number it cannot.
        known = host in allowed or is_loopback(host) or _address(host)
        if checks_names and not known and request.endpoint != "health":
            abort(403, f"This server does not answer as “{host}”. Add that name to LEASTWISE_ALLOWED_HOSTS.")
        if request.method == "POST" and _from_another_origin():
            abort(403, "A page from another site cannot use this server.")
        # Dash would inflate such a request to many times the limit on its size.
        if request.content_encoding:
            abort(415, "This server takes no compressed requests.")

    @server.after_request
    def restrict(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy()
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        return response


def _from_another_origin() -> bool:
    """Browsers send Sec-Fetch-Site to https and loopback addresses only, but Origin with every POST."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host
