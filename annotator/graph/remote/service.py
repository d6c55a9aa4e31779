"""Asking a web service: in turns, at its pace, with bounded retries, and never twice for the same thing."""

import email.utils
import http.client
import json
import logging
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote, urlsplit

import requests
from filelock import FileLock
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from annotator import __version__
from annotator.errors import AnnotatorError, ServiceError
from annotator.files import whole
from annotator.graph.remote.cache import ReplyCache, folder_for
from annotator.graph.spec import GraphSpec

TIMEOUT = 130  # seconds of silence; public endpoints give up on a query after 60 or 120
PAUSES = (0.5, 1, 2, 4, 8)  # seconds before each retry
_LONGEST_WAIT = 600
_TURNED_AWAY = (401, 403, 404, 410)

Ask: TypeAlias = Callable[[list[str]], Mapping[str, Any]]
_Reply = TypeVar("_Reply")

_log = logging.getLogger(__name__)


@dataclass
class FailedRequest(Exception):
    """One request failed, and may succeed if repeated."""

    cause: str
    wait: float = 0
    status: int | None = None


class RefusedRequest(FailedRequest):
    """Repeating the request would not help."""


class PartialReply(FailedRequest):
    """The service gave up halfway. Asking for less may help."""


class WebService:
    def __init__(self, url: str, spec: GraphSpec) -> None:
        self._use(url)
        self._contact = contact = quote(spec.contact or "", safe="@:/+=?&~#%, ")
        self.agent = f"annotator/{__version__}" + (f" ({contact})" if contact else "")
        self.interval = _interval(url, spec)
        self.cache_key = url
        folder = folder_for(spec.cache, url)
        self.answers = ReplyCache(folder)
        self.answers.begin(self.name)
        # Beside the answers, so that clearing those does not cut short a wait that the service asked for.
        self._turn, self._next_request = FileLock(folder.with_suffix(".lock")), folder.with_suffix(".next")
        self._session = requests.Session()
        self._is_down = False

    def _use(self, url: str) -> None:
        self.url, self.name = url, without_secrets(url)

    @property
    def pace(self) -> str:
        """The rate limit, as the end of a sentence."""
        return f" at {60 / self.interval:g} requests a minute to {self.name}" if self.interval else ""

    def remembered(
        self,
        kind: str,
        keys: Iterable[str],
        ask: Ask,
        batch: int = 1,
        formerly: re.Pattern[str] | None = None,
    ) -> dict[str, Any]:
        """The answer for each key. `ask` gives each its own answer, whichever others share the batch.

        Version 1 of the questions stored like answers under the kinds that `formerly` matches. They are
        less complete, so they serve only while the service is down.
        """
        keys = list(dict.fromkeys(keys))
        if self._is_down and formerly and (found := self.answers.read_first_version(formerly, keys)):
            return found
        try:
            return self._known_or_asked(kind, keys, ask, batch)
        except ServiceError as error:
            if not (formerly and (found := self.answers.read_first_version(formerly, keys))):
                raise
            self._is_down = True
            _log.warning(f"{error}. Using the replies that an earlier release stored.")
            return found

    def _known_or_asked(self, kind: str, keys: list[str], ask: Ask, batch: int) -> dict[str, Any]:
        known = self.answers.read(kind, keys)
        missing = [key for key in keys if key not in known]
        for start in range(0, len(missing), batch):
            part = missing[start : start + batch]
            with self._turn:  # another worker may have asked while this one waited
                known |= self.answers.read(kind, part)
                known |= self._learn(kind, [key for key in part if key not in known], ask)
        return {key: known[key] for key in keys}

    def fresh(self, ask: Callable[[], _Reply], patient: bool = True, divisible: bool = True) -> _Reply:
        """An answer that is not stored. If it is `divisible`, the caller handles a `PartialReply`."""
        with self._turn:
            return self._retried(ask, divisible, PAUSES if patient else PAUSES[:2])

    def _learn(self, kind: str, keys: list[str], ask: Ask) -> dict[str, Any]:
        if not keys:
            return {}
        try:
            answers = self._retried(lambda: ask(keys), len(keys) > 1, PAUSES)
        except PartialReply:
            half = len(keys) // 2
            return self._learn(kind, keys[:half], ask) | self._learn(kind, keys[half:], ask)
        self.answers.write(kind, answers)
        return dict(answers)

    def _retried(self, ask: Callable[[], _Reply], divisible: bool, pauses: Sequence[float]) -> _Reply:
        def worth_repeating(error: BaseException) -> bool:
            return isinstance(error, FailedRequest) and not isinstance(error, given_up)

        given_up = (RefusedRequest, PartialReply) if divisible else RefusedRequest
        retrying = Retrying(
            retry=retry_if_exception(worth_repeating),
            stop=stop_after_attempt(len(pauses) + 1),
            wait=wait_chain(*map(wait_fixed, pauses)),
            sleep=self._hold,  # so that all workers wait
            reraise=True,
        )
        try:
            return retrying(self._heeding_retry_after, ask)
        except FailedRequest as failure:
            if divisible and isinstance(failure, PartialReply):
                raise
            raise ServiceError(self._explained(failure)) from failure

    def _explained(self, failure: FailedRequest) -> str:
        return f"{self.name}: {failure.cause}{self._remedy(failure)}"

    def _remedy(self, failure: FailedRequest) -> str:
        is_anonymous = failure.status == 403 and not self._contact
        return "; if it wants to know who asks, give --contact YOUR_EMAIL" * is_anonymous

    def _heeding_retry_after(self, ask: Callable[[], _Reply]) -> _Reply:
        try:
            return ask()
        except FailedRequest as failure:
            self._hold(failure.wait)
            raise

    def send(self, request: Callable[[], _Reply]) -> _Reply:
        """Make one request, when its time has come. For use inside an `ask`."""
        wait = self._wait()
        if wait > max(_LONGEST_WAIT, self.interval):
            raise ServiceError(f"{self.name}: asks for no requests in the next {wait / 60:.0f} minutes")
        time.sleep(max(wait, 0))
        if self.interval:
            self._hold(self.interval)
        try:
            return request()
        except (http.client.IncompleteRead, requests.exceptions.ChunkedEncodingError) as error:
            raise PartialReply("the reply was cut off") from error
        except (OSError, http.client.HTTPException) as error:
            raise FailedRequest(_network_cause(error)) from error

    def _wait(self) -> float:
        return float(self._next_request.read_text()) - time.time() if self._next_request.exists() else 0

    def _hold(self, seconds: float) -> None:
        if seconds > self._wait():
            with whole(self._next_request) as scratch:
                scratch.write_text(repr(time.time() + seconds))

    def get(self, parameters: Mapping[str, str | int], read: Callable[[Any], _Reply]) -> _Reply:
        """What `read` makes of the JSON reply."""
        headers = {"User-Agent": self.agent, "Accept": "application/json"}
        reply = self.send(
            lambda: self._session.get(self.url, params=parameters, headers=headers, timeout=TIMEOUT)
        )
        if reply.status_code != 200:
            raise failure_of(reply.status_code, reply.headers.get("Retry-After"))
        return parsed(reply.content, read, reply.headers.get("Retry-After"))


class MovingService(WebService):
    """A service at a new address. The former one is asked only while the new one turns us away."""

    def __init__(self, url: str, former: str, spec: GraphSpec) -> None:
        super().__init__(former, spec)  # the graph is the same, so the replies stored for that address serve
        self._use(url)
        self._new, self._former = url, former
        self._refusal: FailedRequest | None = None
        self._next_try = 0.0

    @property
    def refusal(self) -> str | None:
        """Why the former address is in use, if it is."""
        return f"{self._new} {self._refusal.cause}{self._remedy(self._refusal)}" if self._refusal else None

    def send(self, request: Callable[[], _Reply]) -> _Reply:
        if time.time() >= self._next_try:
            self._use(self._new)
            self._refusal = None
            try:
                return super().send(request)
            except RefusedRequest as refusal:
                if refusal.status not in _TURNED_AWAY:
                    raise
                self._use(self._former)
                self._refusal, self._next_try = refusal, time.time() + _LONGEST_WAIT
        return super().send(request)

    def _explained(self, failure: FailedRequest) -> str:
        if self.refusal:
            return f"{self.name}: {failure.cause}, and {self.refusal}"
        return super()._explained(failure)


def parsed(body: bytes, read: Callable[[Any], _Reply], retry_after: str | None = None) -> _Reply:
    """Services report errors under status 200 too, so whatever `read` cannot read is a fault."""
    try:
        reply = json.loads(body, strict=False)
    except ValueError as error:
        if body.lstrip().startswith(b"{"):
            raise PartialReply("the reply was cut off") from error
        raise FailedRequest("the reply is not JSON; is this the service's address?") from error
    try:
        if "error" in reply:
            raise FailedRequest(
                f"reports the error {json.dumps(reply['error'])[:160]}", _seconds(retry_after)
            )
        return read(reply)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise FailedRequest(f"the reply is not of the expected form ({error!r})") from error


def failure_of(status: int, retry_after: str | None) -> FailedRequest:
    kind = FailedRequest if status >= 500 or status in (408, 429) else RefusedRequest
    cause = f"answers {status} {http.client.responses.get(status, '')}".strip()
    return kind(cause, _seconds(retry_after), status)


def _seconds(retry_after: str | None) -> float:
    if date := email.utils.parsedate_tz(retry_after):
        return email.utils.mktime_tz(date) - time.time()
    return int(retry_after) if retry_after and retry_after.strip().isdecimal() else 0


def _network_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:  # the outer ones repeat the URL, cell text and all
        error = inner
    return "does not answer in time" if isinstance(error, TimeoutError) else f"cannot be reached ({error})"


def without_secrets(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it needs http:// or https:// and a host")
        parts.hostname.encode("idna")
    except ValueError as error:
        raise AnnotatorError(f"{url.rpartition('@')[2]}: not the address of a service: {error}") from error
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _interval(url: str, spec: GraphSpec) -> float:
    """Seconds from one request to the next."""
    if spec.rate is not None:
        if not spec.rate > 0:
            raise AnnotatorError(f"the rate must be above 0 requests a minute, not {spec.rate:g}")
        return 60 / spec.rate
    host = urlsplit(url).hostname or ""
    if host in ("localhost", "127.0.0.1", "::1"):
        return 0
    if host.endswith(".wikidata.org"):
        return 60 / (60 if host.startswith("query") else 200 if spec.contact else 10)
    return 60 / 600
