"""Which language model is asked, and about how much."""

from dataclasses import dataclass
from importlib.util import find_spec
from urllib.parse import urlsplit

from annotator.errors import AnnotatorError

KEY_VARIABLE = "ANNOTATOR_LLM_KEY"
DEFAULT_LIMIT = 1000
CANDIDATES = 10  # shown in one question
SURE = 0.9  # an answer this likely is not asked about


@dataclass(frozen=True)
class LanguageModel:
    name: str
    url: str
    limit: int = DEFAULT_LIMIT  # doubtful cells, columns and pairs; the checks come on top


def language_model(name: str | None, url: str | None, limit: int | None) -> LanguageModel | None:
    """From `--llm`, `--llm-url` and `--llm-limit`. No variable stands in for them, and no host is assumed."""
    if not name:
        if url is not None or limit is not None or name is not None:
            raise AnnotatorError("--llm must name the model to ask")
        return None
    if not url:
        raise AnnotatorError("--llm needs --llm-url, such as http://localhost:11434/v1; there is no default")
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not url.isprintable():
        raise AnnotatorError("--llm-url must be an http or https address, such as http://localhost:11434/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:  # the address is printed and stored
        raise AnnotatorError(f"--llm-url takes no password or query; put the key in {KEY_VARIABLE}")
    if limit is not None and limit < 1:
        raise AnnotatorError(f"--llm-limit must be at least 1, not {limit}")
    if not find_spec("openai"):
        raise AnnotatorError("--llm needs openai; install annotator with the extra 'llm'")
    return LanguageModel(name, url.rstrip("/"), limit or DEFAULT_LIMIT)
