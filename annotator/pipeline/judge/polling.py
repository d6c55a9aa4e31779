"""Putting questions to the model: within the limit, in batches, several at a time, and never twice."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from annotator.pipeline.judge.questions import (
    Answer,
    Completion,
    Kind,
    Question,
    TooLong,
    Unreachable,
    estimated_tokens,
    fingerprint,
)
from annotator.pipeline.judge.settings import LanguageModel, language_model
from annotator.pipeline.judge.trust import Check, mark, trust

_BATCH = 8  # questions; with the reply, they fit into Ollama's usual context of 4,096 tokens
_AT_ONCE = 4
_STORED = "chat"  # the kind of the cache's entries


@dataclass
class Poll:
    """What came of asking."""

    model: LanguageModel
    answers: dict[Question, Answer] = field(default_factory=dict)
    marks: dict[bool, list[float]] = field(default_factory=lambda: {True: [], False: []})
    trust: float = 0
    doubtful: int = 0  # those beyond the limit too
    requests: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    failure: str = ""  # one line, if the endpoint could not be used

    @property
    def summary(self) -> str:
        if not self.doubtful:
            return f"Nothing was in doubt, so {self.model.name} was not asked."
        marks = [*self.marks[True], *self.marks[False]]
        tokens = f"{self.prompt_tokens:,} prompt and {self.reply_tokens:,} reply tokens"
        is_counted = self.prompt_tokens or not self.requests
        faults = ", ".join(f"{count:,} {fault}" for fault, count in sorted(self.faults.items()))
        verdict = f"is trusted at {self.trust:.0%}" if self.trust else "is not trusted, so nothing changed"
        return (
            f"{self.model.name} answered {len(self.answers):,} of {self.doubtful:,} questions. "
            f"It scored {sum(marks):g} in {len(marks)} checks, and {verdict}. "
            f"Requests: {self.requests:,}, with {tokens if is_counted else 'tokens that it did not count'}."
            + (f" Replies that were not used: {faults}." if faults else "")
        )


def to_stderr(line: str) -> None:
    print(f"annotator: {line}", file=sys.stderr, flush=True)


class Poller:
    """Threads may share one."""

    def __init__(
        self, model: LanguageModel, cache: Path | None = None, say: Callable[[str], None] = to_stderr
    ) -> None:
        from annotator.graph.remote.cache import ReplyCache, folder_for
        from annotator.pipeline.judge.chat import Chat

        self.model, self._chat, self.say = model, Chat(model), say
        self._cache = ReplyCache(folder_for(cache, model.url))
        self._cache.begin(model.url)

    def ask(self, questions: Sequence[Question], checks: Sequence[Check], poll: Poll) -> Poll:
        """The checks are mixed among the first questions. A model that fails them is asked no more."""
        if not questions:
            return poll
        from tqdm import tqdm

        known = [check.question for check in checks]
        first = sorted([*known, *questions[: len(known)]], key=lambda each: fingerprint(each.line))
        replies = self._cache.read(_STORED, (self._key(each) for each in (*known, *questions)))
        waves = [self._batches(first, replies), self._batches(questions[len(known) :], replies)]

        def tally() -> bool:
            """Whether to go on."""
            marked = [(c, self._answer(c.question, replies)) for c in checks]
            poll.marks = {
                offered: [*earlier[offered]]
                + [mark(c, answer) for c, answer in marked if answer and offered == bool(c.right)]
                for offered in (True, False)
            }
            poll.answers = {each: answer for each in questions if (answer := self._answer(each, replies))}
            poll.trust = trust(poll.marks, poll.answers)
            is_examined = all(answer for _, answer in marked)
            return not poll.failure and (not is_examined or trust(poll.marks, {}) > 0)

        earlier = poll.marks
        if batches := [batch for wave in waves for batch in wave] if tally() else []:
            self.say(self._announcement(batches, known))
        with tqdm(total=len(batches), desc="Asking", unit="request", leave=False, disable=None) as bar:
            for wave in waves if batches else ():
                self._send(wave, replies, poll, bar.update)
                if not tally():
                    break
        if poll.failure:
            poll.answers, poll.trust = {}, 0
        return poll

    def report(self, poll: Poll) -> None:
        if not poll.failure:
            self.say(poll.summary)

    def _key(self, question: Question) -> str:
        return question.key(self.model.name)

    def _answer(self, question: Question, replies: dict[str, Any]) -> Answer | None:
        return question.answer(reply) if (reply := replies.get(self._key(question))) else None

    def _batches(self, questions: Sequence[Question], replies: dict[str, Any]) -> list[list[Question]]:
        new = {key: each for each in questions if (key := self._key(each)) not in replies}
        by_kind = ([each for each in new.values() if each.kind is kind] for kind in Kind)
        return [list(filter(None, batch)) for own in by_kind for batch in zip_longest(*[iter(own)] * _BATCH)]

    def _announcement(self, batches: list[list[Question]], checks: Sequence[Question]) -> str:
        counts = Counter(
            "checks" if each in checks else _COUNTED[each.kind] for batch in batches for each in batch
        )
        what = ", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items(), reverse=True))
        tokens = round(sum(map(estimated_tokens, batches)), -2)
        return (
            f"sending table text to {self.model.name} at {self.model.url} ({what}; about {tokens:,} tokens)"
        )

    def _send(
        self, batches: list[list[Question]], replies: dict[str, Any], poll: Poll, step: Callable[[], object]
    ) -> None:
        lock = threading.Lock()

        def send(batch: list[Question]) -> None:
            if poll.failure:
                return
            try:
                completion = self._chat.complete(batch)
            except Unreachable as error:
                poll.failure = f"{self.model.url}: {error}; the results are those without the language model"
                return
            except TooLong:
                if half := len(batch) // 2:
                    send(batch[:half])
                    send(batch[half:])
                    return
                completion = Completion([], "too long for the model's context")
            new = dict(zip(map(self._key, batch), completion.replies, strict=False))
            with lock:
                self._cache.write(_STORED, new)
                replies.update(new)
                poll.requests += 1
                poll.prompt_tokens += completion.prompt_tokens
                poll.reply_tokens += completion.reply_tokens
                poll.faults.update(filter(None, [completion.fault]))

        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            for _ in pool.map(send, batches):
                step()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def poller_for(name: str | None, url: str | None, limit: int | None, cache: Path | None) -> Poller | None:
    model = language_model(name, url, limit)
    return Poller(model, cache) if model else None


_COUNTED = {
    Kind.CELL: "doubtful cells",
    Kind.CLASS: "doubtful columns",
    Kind.PROPERTY: "doubtful columns",
    Kind.PAIR: "doubtful pairs",
}
