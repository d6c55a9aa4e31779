import json

import pytest

from tests.judge.conftest import MEANINGS
from tests.judge.stand_in import completion, lines_of, reply, stand_in

KEY = "sk-very-private"


def _whole(request, **changes):
    return json.dumps({n: reply() | changes for n, _ in enumerate(lines_of(request), 1)})


def _error(status, message, **more):
    return status, {"error": {"message": message, **more}}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda request: completion(_whole(request), "length"), "cut short"),
        (lambda request: completion(_whole(request), "content_filter"), "refused"),
        (lambda request: completion(None, refusal="No."), "refused"),
        (lambda request: _error(400, "Filtered", code="content_filter"), "refused"),
        (lambda request: completion("The first, I think."), "malformed"),
        (lambda request: completion(_whole(request, pick="Z")), "malformed"),
        (lambda request: completion(_whole(request, sure="yes")), "malformed"),
        (lambda request: (200, ["no completion"]), "malformed"),
    ],
)
def test_a_bad_reply_is_neither_used_nor_stored(annotate, model, fault, cause):
    model.fault = fault
    run = annotate(*model.options)
    assert run.status == 0
    assert run.lines[-1].endswith(f"not used: {len(model.requests)} {cause}.")
    assert run.table.equals(annotate(out="plain").table)
    model.fault = lambda request: None
    assert MEANINGS.items() <= annotate(*model.options).links.items()


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "refuses the key in ANNOTATOR_LLM_KEY"), (404, "status 404 (Not for …)"), (503, "status 503")],
)
def test_an_endpoint_that_refuses_gives_one_line(annotate, model, monkeypatch, tmp_path, status, cause):
    monkeypatch.setenv("ANNOTATOR_LLM_KEY", KEY)
    model.fault = lambda request: _error(status, f"Not for {KEY}")
    run = annotate(*model.options)
    assert run.status == 3
    assert len(run.lines) == 2
    assert cause in run.lines[1]
    assert run.table.equals(annotate(out="plain").table)
    model.fault = lambda request: None
    again = annotate(*model.options)
    assert (again.status, again.links["ship chef"]) == (0, "ship cook")
    assert {each["authorization"] for each in model.headers} == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_dead_endpoint_keeps_the_engines_results(annotate):
    with stand_in() as gone:
        pass
    run = annotate("--llm", "sage", "--llm-url", gone.url)
    assert run.status == 3
    assert run.lines[1:] == [
        f"annotator: {gone.url}: does not answer; the results are those without the language model"
    ]
    assert run.table.equals(annotate(out="plain").table)


def test_the_clients_own_variables_and_redirects_are_ignored(annotate, model, monkeypatch):
    with stand_in() as other:
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, KEY)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {KEY}\nX-Key: {KEY}")
        for name in ("OPENAI_BASE_URL", "http_proxy"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("no_proxy", "")
        model.fault = lambda request: (307, f"{other.url}/chat/completions")
        assert annotate(*model.options).status == 3
        assert annotate().status == 0
    assert model.headers
    assert KEY not in json.dumps(model.headers)
    assert not other.requests


def test_parameters_that_a_model_refuses_are_dropped_or_renamed(annotate, model):
    def fault(request):
        refused = request.keys() & {"temperature", "max_tokens"}
        return _error(400, "Unsupported parameter", param=min(refused)) if refused else None

    model.fault = fault
    assert MEANINGS.items() <= annotate(*model.options).links.items()
    assert any("max_completion_tokens" in request for request in model.requests)


def test_a_batch_that_is_too_long_is_halved(annotate, model):
    too_long = _error(400, "Too long", type="exceed_context_size_error")
    model.fault = lambda request: too_long if len(lines_of(request)) > 2 else None
    assert MEANINGS.items() <= annotate(*model.options).links.items()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--llm sage", "there is no default"),
        ("--llm-url URL", "--llm must name"),
        ("--llm sage --llm-url localhost", "http or https"),
        ("--llm sage --llm-url URL?key=1", "no password or query"),
        ("--llm sage --llm-url URL --llm-limit 0", "at least 1"),
        ("--llm sage --llm-url URL --method lookup", "names alone"),
    ],
)
def test_bad_options_are_refused_before_anything_is_sent(annotate, model, options, cause):
    run = annotate(*options.replace("URL", model.url).split())
    assert (run.status, run.table, model.requests) == (1, None, [])
    assert cause in run.lines[0]
