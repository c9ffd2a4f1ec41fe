"""The geocoding services, each asked as its own documentation says."""

import csv
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen
from uuid import uuid4

from geopy import exc
from geopy.extra.rate_limiter import RateLimiter
from geopy.geocoders import GoogleV3, Nominatim

from analysis import notice, web
from analysis.errors import InputError
from analysis.sales.places.addresses import Address, house_number, is_same_house, split_address
from analysis.sales.places.places import Point
from analysis.settings import Geocoder
from analysis.sources import Source

KEY_VARIABLE = "GOOGLE_MAPS_API_KEY"
TRIES = 3
LONGEST_WAIT = 60
USUAL_DELAY = 0.05

# https://operations.osmfoundation.org/policies/nominatim/ gives the two rates, but no number for "small".
PUBLIC_NOMINATIM = "nominatim.openstreetmap.org"
ONE_TIME_DELAY = 1.05  # A small job that is run once may ask once a second.
REGULAR_DELAY = 15.0  # A long or a regular job may ask four times a minute.
SMALL_JOB = 200
LARGEST_JOB = 1_000

CENSUS = "https://geocoding.geo.census.gov"
CENSUS_BATCH = 1_000  # The service takes 10,000, but a smaller batch loses less when it fails.
CENSUS_TIMEOUT = 600  # The service answers only when the whole batch is done.
CENSUS_PAUSE = 5.0  # A failed batch is sent again after this many seconds.
# A reply that is not what the service documents shows up as one of the built-in errors.
FAILURES = (exc.GeopyError, OSError, HTTPException, ValueError, KeyError, TypeError, AttributeError)
Reply = TypeVar("Reply")


@dataclass(frozen=True)
class Answer:
    point: Point | None = None
    too_coarse: bool = False  # Only the street, the town or another house was found.


@dataclass(frozen=True)
class Service:
    ask: Callable[[Sequence[Address]], list[Answer]]
    batch: int = 1


def service_for(source: Source, count: int, *, asked_before: bool) -> Service:
    options = source.settings.geocoder
    if options.provider == "census":
        return Service(partial(_ask_census, options), CENSUS_BATCH)
    delay = USUAL_DELAY if options.delay is None else options.delay
    if options.provider == "google":
        if not (key := os.environ.get(KEY_VARIABLE)):
            cure = f"Put the key in the environment variable {KEY_VARIABLE}."
            raise InputError(source.settings_name, "Google's geocoder needs a key.", cure)
        return _one_by_one(partial(_ask_google, GoogleV3(key, **_client_options(options))), _is_google_house, delay)
    if (urlsplit(options.server or "").hostname or PUBLIC_NOMINATIM) == PUBLIC_NOMINATIM:
        delay = max(delay, _public_delay(source, count, asked_before))
    look_up = partial(Nominatim(**_client_options(options)).geocode, addressdetails=True)
    return _one_by_one(look_up, _is_nominatim_house, delay)


def _public_delay(source: Source, count: int, asked_before: bool) -> float:
    others = 'Under [geocoder], set provider = "census" for US addresses, or a server of your own.'
    if count > LARGEST_JOB:
        cause = f"{count:,} addresses are bulk work, which the public Nominatim's usage policy discourages."
        raise InputError(source.where, cause, others)
    if count <= SMALL_JOB and not asked_before:
        return ONE_TIME_DELAY
    minutes = count * REGULAR_DELAY / 60
    notice(f"Nominatim allows a long or repeated job four requests a minute, so this takes {minutes:.0f} min. {others}")
    return REGULAR_DELAY


def user_agent(options: Geocoder) -> str:
    return web.AGENT + (f" ({options.contact})" if options.contact else "")


def _client_options(options: Geocoder) -> dict[str, Any]:
    server = urlsplit(options.server or "")
    where = {"scheme": server.scheme, "domain": server.netloc + server.path.rstrip("/")} if options.server else {}
    return {"user_agent": user_agent(options), "timeout": options.timeout, **where}


def _ask_google(client: GoogleV3, query: str) -> Any:
    try:
        return client.geocode(query)
    except exc.GeocoderQueryError as error:  # This is Google's REQUEST_DENIED, since we never send an empty address.
        raise exc.GeocoderAuthenticationFailure from error


def _is_google_house(result: dict[str, Any]) -> bool:
    """A partial match is Google's guess at another address."""
    is_precise = result["geometry"].get("location_type") in ("ROOFTOP", "RANGE_INTERPOLATED")
    return is_precise and not result.get("partial_match")


def _is_nominatim_house(result: dict[str, Any]) -> bool:
    is_building = result.get("class") == "building" or result.get("type") == "house"
    return is_building or "house_number" in result.get("address", {})


def _one_by_one(look_up: Callable[[str], Any], is_house: Callable[[dict[str, Any]], bool], delay: float) -> Service:
    limited = RateLimiter(
        look_up, min_delay_seconds=delay, max_retries=0, error_wait_seconds=delay, swallow_exceptions=False
    )

    def answer(address: Address) -> Answer:
        if (place := with_retries(partial(limited, address.line), pause=5 * min(delay, ONE_TIME_DELAY))) is None:
            return Answer()
        # Google answers a name that it does not know with the middle of its town.
        is_a_guess = place.raw.get("geometry", {}).get("location_type") == "APPROXIMATE"
        if is_a_guess or (address.is_house and not is_house(place.raw)):
            return Answer(too_coarse=True)
        return Answer((place.latitude, place.longitude))

    return Service(lambda addresses: list(map(answer, addresses)))


def with_retries(request: Callable[[], Reply], pause: float) -> Reply:
    def wait_after(error: Exception, attempt: int) -> float | None:
        wait = _wait_asked_for(error) or pause * attempt
        return wait if attempt < TRIES and wait <= LONGEST_WAIT and _is_transient(error) else None

    return web.with_retries(request, wait_after)


def _is_transient(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return web.Failure("", error.code).may_pass
    passing = (exc.GeocoderRateLimited, exc.GeocoderTimedOut, exc.GeocoderUnavailable, OSError, HTTPException)
    # geopy raises the bare GeocoderServiceError for a 500 or a 502.
    return isinstance(error, passing) or type(error) is exc.GeocoderServiceError


def _wait_asked_for(error: Exception) -> float | None:
    if isinstance(error, HTTPError):
        return web.wait_asked_for(error.headers)
    return error.retry_after if isinstance(error, exc.GeocoderRateLimited) else None


def _ask_census(options: Geocoder, addresses: Sequence[Address]) -> list[Answer]:
    """Under load the service gives ties and misses for addresses that it knows, so those are sent again."""
    pause = CENSUS_PAUSE if options.delay is None else options.delay
    answers = with_retries(partial(_send_census_batch, options, addresses), pause)
    for _ in range(1, TRIES):
        if not (unmatched := [place for place, answer in enumerate(answers) if answer == Answer()]):
            break
        try:
            again = with_retries(partial(_send_census_batch, options, [addresses[at] for at in unmatched]), pause)
        except FAILURES:  # The matches so far are worth keeping, and the next run asks for the rest.
            break
        for place, answer in zip(unmatched, again, strict=True):
            answers[place] = answer
    return answers


def _send_census_batch(options: Geocoder, addresses: Sequence[Address]) -> list[Answer]:
    """geopy has no client for it. A CSV with no header goes up as a form's file, and one comes back in any order."""
    table = io.StringIO()
    csv.writer(table).writerows((number, *address.parts) for number, address in enumerate(addresses))
    boundary = uuid4().hex
    field = f"--{boundary}\r\nContent-Disposition: form-data; name="
    form = (
        f'{field}"benchmark"\r\n\r\nPublic_AR_Current\r\n'
        f'{field}"addressFile"; filename="addresses.csv"\r\nContent-Type: text/csv\r\n\r\n{table.getvalue()}\r\n'
        f"--{boundary}--\r\n"
    )
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}", "User-Agent": user_agent(options)}
    url = f"{(options.server or CENSUS).rstrip('/')}/geocoder/locations/addressbatch"
    timeout = options.timeout if "timeout" in options.model_fields_set else CENSUS_TIMEOUT
    with urlopen(Request(url, form.encode(), headers), timeout=timeout) as reply:
        lines = reply.read().decode(errors="replace").splitlines()
    rows = {int(row[0]): row for row in csv.reader(lines) if row}
    return [_census_answer(address, rows[number]) for number, address in enumerate(addresses)]


def _census_answer(address: Address, row: list[str]) -> Answer:
    _, _, outcome, *match = row
    if outcome in ("No_Match", "Tie"):
        return Answer()
    exactness, matched_address, coordinates, *_ = match
    matched = split_address(matched_address)
    has_the_number = house_number(matched.street) == house_number(address.parts.street)
    if not (has_the_number and (exactness == "Exact" or is_same_house(address.parts, matched))):
        return Answer(too_coarse=True)
    longitude, latitude = map(float, coordinates.split(","))
    return Answer((latitude, longitude))
