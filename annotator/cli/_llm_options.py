"""The options of every command that can ask a language model."""

import argparse

from annotator.pipeline.judge.settings import DEFAULT_LIMIT, KEY_VARIABLE

LLM_OPTIONS = ("llm", "llm_url", "llm_limit")


def add_llm_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "language model", f"Needs the extra 'llm'. A key is read from {KEY_VARIABLE}."
    )
    group.add_argument("--llm", metavar="MODEL", help="ask this model about what stays in doubt")
    group.add_argument(
        "--llm-url", metavar="URL", help="its OpenAI-compatible address, such as http://localhost:11434/v1"
    )
    group.add_argument(
        "--llm-limit",
        type=int,
        metavar="N",
        help="the most questions for a run, a table in dedupe, or an upload or request in serve; stored "
        f"replies count, and checks do not; default: {DEFAULT_LIMIT}",
    )
