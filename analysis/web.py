"""Requests to a web server. Only `download`, `streets` and `geocode` make any."""

import gzip
import json
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from http.client import HTTPException
from itertools import count
from typing import IO, Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from analysis import __version__

AGENT = f"housing-report/{__version__}"
BLOCK_BYTES = 1 << 18
MOST_JSON_BYTES = 250_000_000
MEANINGS: dict[int, str] = {
    HTTPStatus.ACCEPTED: "it is still preparing its answer",
    HTTPStatus.UNAUTHORIZED: "it wants a valid token",
    HTTPStatus.NOT_FOUND: "it has nothing at this address",
    HTTPStatus.TOO_MANY_REQUESTS: "it has had too many requests from this address",
    HTTPStatus.GATEWAY_TIMEOUT: "it is too busy",
}
NETWORK_ERRORS = (OSError, HTTPException, EOFError, zlib.error)
Answer = TypeVar("Answer")


class Failure(Exception):
    """A request that gave no usable answer. Its text completes "The request failed, since ..."."""

    def __init__(self, cause: str, status: int = 0, *, may_pass: bool = False, wait: float | None = None) -> None:
        super().__init__(cause)
        self.status, self.wait = status, wait
        is_busy = status in (HTTPStatus.ACCEPTED, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        self.may_pass = may_pass or is_busy or status >= HTTPStatus.INTERNAL_SERVER_ERROR


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    body: IO[bytes]
    is_packed: bool  # The server compressed the body for the journey.

    @property
    def length(self) -> int | None:
        """How many bytes the server says that it will send."""
        declared = self.headers.get("Content-Length", "")
        return int(declared) if declared.isdecimal() else None

    def blocks(self) -> Iterator[bytes]:
        stream, size = gzip.GzipFile(fileobj=self.body) if self.is_packed else self.body, 0
        broken = Failure("the connection broke before the end", may_pass=True)
        try:
            while block := stream.read(BLOCK_BYTES):
                size += len(block)
                yield block
        except NETWORK_ERRORS:
            raise broken from None
        if not self.is_packed and size < (self.length or 0):
            raise broken

    def read(self) -> bytes:
        body = bytearray()
        for block in self.blocks():
            body += block
            if len(body) > MOST_JSON_BYTES:
                raise Failure(f"its answer is over {MOST_JSON_BYTES / 1e6:.0f} MB")
        return bytes(body)

    def json(self) -> Any:
        return json_in(self.read())


def json_in(body: bytes) -> Any:
    refuse_a_page(body)
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise Failure("its answer could not be read") from None


class WebPage(Failure):
    """Many servers send an error or a login form as a page, with the status of a success."""


def refuse_a_page(start: bytes) -> None:
    if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        raise WebPage("it sent a web page, and not data")


class _Redirects(HTTPRedirectHandler):
    def redirect_request(self, request: Request, *answer: Any) -> Request | None:
        """Secret headers follow a redirect only to the same server. Any other scheme than the web's is refused."""
        onward = super().redirect_request(request, *answer)
        if onward is None or onward.type not in ("http", "https"):
            return None
        if urlsplit(onward.full_url)[:2] == urlsplit(request.full_url)[:2]:
            for name, value in request.unredirected_hdrs.items():
                onward.add_unredirected_header(name, value)
        return onward


@contextmanager
def opened(
    url: str,
    headers: Mapping[str, str],
    *,
    secrets: Mapping[str, str] | None = None,
    form: bytes | None = None,
    timeout: float,
) -> Iterator[Reply]:
    """A success, or "not modified". Any other answer is a `Failure`."""
    may_pack = not urlsplit(url).path.lower().endswith(".gz")  # Servers label such a file as packed for the journey.
    encoding = {"Accept-Encoding": "gzip"} if may_pack else {}
    try:
        request = Request(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), form, {"User-Agent": AGENT, **encoding, **headers})
        for name, value in (secrets or {}).items():
            request.add_unredirected_header(name, value)
        response = build_opener(_Redirects).open(request, timeout=timeout)
    except HTTPError as error:
        response = error
    except NETWORK_ERRORS:
        raise Failure("it could not be reached", may_pass=True) from None
    except ValueError:  # The message would repeat the address or the header, and so perhaps a token.
        raise Failure("its address or its token holds a character that cannot be sent") from None
    with response:
        is_packed = may_pack and response.headers.get("Content-Encoding") == "gzip"
        reply = Reply(response.status, response.headers, response, is_packed)
        if reply.status not in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED):
            cause = f"{MEANINGS.get(reply.status, 'it refused the request')} (HTTP {reply.status})"
            raise Failure(cause + _explanation(reply), reply.status, wait=wait_asked_for(reply.headers))
        yield reply


def _explanation(reply: Reply) -> str:
    try:
        return f": {words}" if (words := error_in(json.loads(next(reply.blocks(), b"")))) else ""
    except (Failure, ValueError):
        return ""


def error_in(document: object) -> str:
    """What a JSON answer says went wrong, as Socrata, ArcGIS, CKAN and Carto each put it. Empty for a sound one."""
    if not isinstance(document, dict) or not (document.get("error") or document.get("success") is False):
        return ""
    error = document.get("error")
    words = error.get("message") or error if isinstance(error, dict) else document.get("message") or error
    return "".join(filter(str.isprintable, str(words or "an error"))).rstrip(".")


def wait_asked_for(headers: Message) -> float | None:
    """Retry-After holds seconds or a date."""
    asked = headers.get("Retry-After", "").strip()
    if asked.isdecimal():
        return float(asked)
    return max(mktime_tz(when) - time.time(), 0) if (when := parsedate_tz(asked)) else None


def with_retries(request: Callable[[], Answer], wait_after: Callable[[Exception, int], float | None]) -> Answer:
    """`wait_after` is given an error and the number of the try. It answers in seconds, or None to give up."""
    attempts = count(1)
    while True:
        try:
            return request()
        except Exception as error:
            if (wait := wait_after(error, next(attempts))) is None:
                raise
        time.sleep(wait)
