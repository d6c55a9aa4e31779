import re

from annotator.pipeline.judge import consulting
from tests.judge.llama import convert, llama_server
from tests.server.running import program


def test_a_real_server_answers_in_form_and_its_small_model_does_no_harm(annotate, tmp_path, monkeypatch):
    monkeypatch.setattr(consulting, "CHECKS", 6)  # for speed
    with llama_server(program("llama-server"), convert(tmp_path / "small.gguf"), "right") as url:
        options = ["--llm", "small", "--llm-url", url, "--llm-limit", 2]
        monkeypatch.setenv("ANNOTATOR_LLM_KEY", "wrong")
        refused = annotate(*options)
        monkeypatch.setenv("ANNOTATOR_LLM_KEY", "right")
        judged = annotate(*options)
    (tmp_path / "small.gguf").unlink()
    assert refused.status == 3
    assert "refuses the key" in refused.lines[-1]
    assert judged.status == 0
    assert re.search(
        r"answered 2 of 5 .* in 6 checks, and is not trusted.* [1-9][\d,]+ prompt", judged.lines[-1]
    )
    assert judged.table.drop("Job language model").equals(refused.table)
    assert annotate(*options).table.equals(judged.table)  # from the stored replies
