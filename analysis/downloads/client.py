"""One download's requests: its token, its retries, its progress, and what may be said of its address."""

import base64
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlencode, urlsplit

from analysis import web
from analysis.progress import Count
from analysis.settings import Download

PLACEHOLDER = "{token}"  # The token takes the place of this in an address.
SECRET_NAME = r"[^=&?]*(?:token|key|secret|passw(?:or)?d|pwd|signature|sig|credential|auth|code)"
SECRET = re.compile(rf"(?i)(?<=://)([^/@?]+)(?=@)|[?&]{SECRET_NAME}(?<!zipcode)(?<!_code)(?<!postcode)=([^&#]+)")
PRINTED_OPTIONS = ("id", "resource_id", "format")  # Any other part of a query could be a secret.
TIMEOUT_SECONDS = 120
TRIES, TRIES_WHILE_PREPARING = 4, 20
LONGEST_PAUSE, LONGEST_WAIT = 15, 300  # The first is our own choice, and the second what a server may ask for.
Answer = TypeVar("Answer")


def without_login(parts: SplitResult) -> SplitResult:
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="")


def public_address(url: str) -> str:
    parts = without_login(urlsplit(url))
    options = [(name, value) for name, value in parse_qsl(parts.query) if name in PRINTED_OPTIONS]
    return parts._replace(path=parts.path.partition(";")[0], query=urlencode(options)).geturl()


def secrets_in(url: str) -> list[tuple[int, int]]:
    """Where the address has a login, or an option that is named as a secret is."""
    found = (match.span(match.lastindex or 0) for match in SECRET.finditer(url))
    return [(start, end) for start, end in found if PLACEHOLDER not in url[start:end]]


@dataclass(frozen=True)
class Client:
    download: Download
    count: Count
    header: tuple[str, str] = ("Authorization", "Bearer ")  # The token goes in this header, after these words.
    token: str = field(default="", repr=False)

    @classmethod
    def of(cls, download: Download, count: Count) -> "Client":
        token = os.environ.get(download.token_env or "", "").strip()
        if not token and (download.token_env or PLACEHOLDER in download.url):
            # A name in small letters may be the token itself, typed in the wrong place.
            name = download.token_env if (download.token_env or "").isupper() else "that token_env names"
            raise web.Failure(f"it needs a token, and the environment variable {name} is not set")
        return cls(download, count, token=token)

    @property
    def address(self) -> SplitResult:
        return urlsplit(self.download.url.replace(PLACEHOLDER, quote(self.token, safe="")))

    @property
    def options(self) -> dict[str, str]:
        return dict(parse_qsl(self.address.query))

    def at(self, path: str, options: Mapping[str, object]) -> str:
        """Another address on the download's own server."""
        return self.address._replace(path=path, query=urlencode(options, quote_via=quote, safe="$:,*()")).geturl()

    def get(self, url: str, read: Callable[[web.Reply], Answer], headers: Mapping[str, str] | None = None) -> Answer:
        """`read` starts again at each try."""

        def attempt() -> Answer:
            address, secrets = without_login(urlsplit(url)).geturl(), self._secrets(url)
            with web.opened(address, headers or {}, secrets=secrets, timeout=TIMEOUT_SECONDS) as reply:
                return read(reply)

        return web.with_retries(attempt, self._wait_after)

    def json(self, url: str) -> Any:
        return self.get(url, sound_json)

    def scrubbed(self, text: str) -> str:
        """A server's words may repeat what it was sent."""
        url = self.download.url
        for secret in filter(None, (self.token, *(url[start:end] for start, end in secrets_in(url)))):
            for spelling in (secret, unquote(secret), quote(secret, safe="")):
                text = text.replace(spelling, "…")
        return text

    def _secrets(self, url: str) -> dict[str, str]:
        own = self.address
        if without_login(urlsplit(url))[:2] != without_login(own)[:2]:
            return {}
        if login := own.netloc.rpartition("@")[0]:
            return {"Authorization": "Basic " + base64.b64encode(unquote(login).encode()).decode()}
        name, start = self.header
        return {name: start + self.token} if self.token and PLACEHOLDER not in self.download.url else {}

    def _wait_after(self, error: Exception, attempt: int) -> float | None:
        if not isinstance(error, web.Failure) or not error.may_pass:
            return None
        wait = min(2.0**attempt, LONGEST_PAUSE) if error.wait is None else error.wait
        if attempt >= (TRIES_WHILE_PREPARING if error.status == HTTPStatus.ACCEPTED else TRIES) or wait > LONGEST_WAIT:
            return None
        self.count(f"waiting {wait:.0f} s, since {self.scrubbed(str(error))}", 0, 0)
        return wait


def sound_json(reply: web.Reply) -> Any:
    refuse_an_error(document := reply.json())
    return document


def refuse_an_error(document: Any) -> None:
    """ArcGIS and CKAN send an error with the status of a success. ArcGIS puts the true status inside it."""
    if words := web.error_in(document):
        code = document["error"].get("code") if isinstance(document.get("error"), dict) else 0
        raise web.Failure(f"it answered with an error: {words}", code if isinstance(code, int) else 0)
