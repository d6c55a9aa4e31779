"""One endpoint that speaks OpenAI's chat protocol."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import openai

from annotator.errors import AnnotatorError
from annotator.pipeline.judge.questions import (
    Completion,
    Question,
    TooLong,
    Unreachable,
    clipped,
    messages,
    read_replies,
    response_format,
)
from annotator.pipeline.judge.settings import KEY_VARIABLE, LanguageModel

_TIMEOUT = openai.Timeout(600, connect=10)  # a local model may need minutes
_REPLY_TOKENS = 2048  # thinking counts too
_HEADERS = ("host", "content-type", "content-length", "accept", "accept-encoding", "user-agent")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


class Chat:
    def __init__(self, model: LanguageModel) -> None:
        self._model, self._key = model, os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise AnnotatorError(f"{KEY_VARIABLE} holds a space or another character that no key has")
        self._parameters: dict[str, Any] = {"temperature": 0, "max_tokens": _REPLY_TOKENS}
        transport = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not _LOOPBACK.fullmatch(urlsplit(model.url).hostname or ""),  # no proxy to this machine
            event_hooks={"request": [self._set_headers]},
        )
        self._client = openai.OpenAI(api_key="-", base_url=model.url, timeout=_TIMEOUT, http_client=transport)

    def _set_headers(self, request: Any) -> None:
        """The client adds what its own variables hold, which is meant for OpenAI alone."""
        for name in set(request.headers) - set(_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def complete(self, batch: Sequence[Question]) -> Completion:
        parameters = self._parameters
        request: dict[str, Any] = {
            "model": self._model.name,
            "messages": messages(batch),
            "response_format": response_format(batch),
        }
        try:
            body = self._client.post("/chat/completions", body=request | parameters, cast_to=bytes)
        except openai.BadRequestError as error:
            if re.search("context.(length|size)", str(error.body)):
                raise TooLong from None
            if accepted := _without(error.param, parameters):
                self._parameters = accepted
                return self.complete(batch)
            if re.search("content.(filter|policy)|invalid_prompt", str(error.body)):
                return Completion([], "refused")
            raise Unreachable(self._cause(error)) from None
        except openai.APIError as error:
            raise Unreachable(self._cause(error)) from None
        return _read(body, batch)

    def _cause(self, error: openai.APIError) -> str:
        if not isinstance(error, openai.APIStatusError):
            return "does not answer"
        if error.status_code in (401, 403):  # the reply may quote the key
            return f"{'refuses the key in' if self._key else 'wants a key in'} {KEY_VARIABLE}"
        said = str(error.body.get("message", "")) if isinstance(error.body, dict) else ""
        said = clipped(said.replace(self._key, "…") if self._key else said, 200)
        return f"answers with status {error.status_code}" + (f" ({said})" if said else "")


def _without(refused: str | None, parameters: dict[str, Any]) -> dict[str, Any] | None:
    """OpenAI's reasoning models take no temperature, and have another name for the limit."""
    if refused not in parameters.keys() & {"temperature", "max_tokens"}:
        return None
    renamed = {"max_completion_tokens": 4 * _REPLY_TOKENS} if refused == "max_tokens" else {}
    return {name: value for name, value in parameters.items() if name != refused} | renamed


def _read(body: bytes, batch: Sequence[Question]) -> Completion:
    tokens = 0, 0
    try:
        completion = json.loads(body)
        usage = completion.get("usage") or {}
        tokens = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
        choice = completion["choices"][0]
        if choice.get("finish_reason") == "length":
            return Completion([], "cut short", *tokens)
        if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
            return Completion([], "refused", *tokens)
        return Completion(read_replies(choice["message"]["content"], batch), "", *tokens)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Completion([], "malformed", *tokens)
