"""An encoder's files, and what they declare. One that cannot serve is refused before its weights come."""

import json
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ONNX, SAFETENSORS = "onnx/model_quantized.onnx", "model.safetensors"
TOKENIZER, CONFIG = "tokenizer.json", "config.json"

Files = dict[str, Path]

_LAYOUTS = [(TOKENIZER, ONNX), (TOKENIZER, SAFETENSORS, CONFIG)]
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_CASING, _MODULES = "sentence_bert_config.json", "modules.json"
_DECLARATIONS = (_POOLING, _PROMPTS, _CASING, CONFIG, _MODULES)  # in the order of their download
_POOLING_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class Usage:
    """How texts go in and states come out, in the terms of Sentence Transformers."""

    pooling: tuple[str, ...] = ("mean",)  # several are joined end to end
    prompt: str = ""
    pools_prompt: bool = True
    lower_case: bool = False
    common: tuple[float, ...] = ()  # what is taken off each vector, as all have it


@dataclass(frozen=True)
class _Pinned:
    revision: str
    files: tuple[str, ...]
    megabytes: int


PINNED = {
    DEFAULT_ENCODER: _Pinned("751bff37182d3f1213fa05d7196b954e230abad9", _LAYOUTS[0], 23),
    MULTILINGUAL_ENCODER: _Pinned("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", _LAYOUTS[1], 480),
}


def find_files(name: str, download: bool) -> Files:
    """Those of one layout, and the declarations, by their names in a folder or repository."""
    known = (*_DECLARATIONS, TOKENIZER, ONNX, SAFETENSORS)
    if (folder := Path(name).expanduser()).is_dir():
        return {file: folder / file for file in known if (folder / file).is_file()}

    from huggingface_hub import try_to_load_from_cache

    pinned = PINNED.get(name)
    cached = {
        file: Path(path)
        for file in (pinned.files if pinned else known)
        if isinstance(
            path := try_to_load_from_cache(name, file, revision=pinned.revision if pinned else None), str
        )
    }
    has_weights = any(set(files) <= cached.keys() for files in _LAYOUTS)
    is_declared = pinned or _MODULES in cached or {ONNX, CONFIG} <= cached.keys()
    if has_weights and (is_declared or not download):
        return cached
    if not download:
        raise ValueError("it is not on this machine; name it with --encoder to download it")
    try:
        return _downloaded(name)
    except OSError:
        if has_weights:
            return cached
        raise


def _downloaded(name: str) -> Files:
    from huggingface_hub import hf_hub_download, list_repo_files

    def asked(request: Any, *arguments: str) -> Any:
        try:
            return request(name, *arguments, revision=pinned.revision if pinned else None)
        except Exception as error:  # the hub passes on the errors of whichever HTTP client it uses
            raise OSError(f"no such folder, and the download failed: {error}") from error

    pinned = PINNED.get(name)
    offered = pinned.files if pinned else asked(list_repo_files)
    layout = layout_of(offered)
    found = {file: Path(asked(hf_hub_download, file)) for file in _DECLARATIONS if file in offered}
    declared_usage(found, layout)
    details = f"{pinned.megabytes} MB, revision {pinned.revision[:7]}" if pinned else "its newest revision"
    print(f"Downloading the encoder {name} ({details}) from Hugging Face, once.", file=sys.stderr)
    return found | {file: Path(asked(hf_hub_download, file)) for file in layout}


def layout_of(files: Collection[str]) -> tuple[str, ...]:
    for layout in _LAYOUTS:
        if set(layout) <= set(files):
            return layout
    raise ValueError(f"it needs {TOKENIZER}, with {ONNX} or with {SAFETENSORS} and {CONFIG}")


def declared_usage(files: Files, layout: Collection[str]) -> Usage:
    """Raises ValueError for a model that cannot be run as it declares."""
    declared: list[Any] = [
        json.loads(files[name].read_bytes()) if name in files else {} for name in _DECLARATIONS
    ]
    pooling, prompts, casing, config, modules = declared
    try:
        _check_model(config, [each["type"].rpartition(".")[2] for each in modules], ONNX in layout)
        flagged = [mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(f"pooling_mode_{flag}")]
        modes = pooling.get("pooling_mode") or flagged or "mean"
        modes = (modes,) if isinstance(modes, str) else tuple(modes)
        # Names are compared with names, so both sides are queries.
        prompt = (prompts.get("prompts") or {}).get(prompts.get("default_prompt_name") or "query") or ""
        usage = Usage(modes, prompt, pooling.get("include_prompt", True), casing.get("do_lower_case", False))
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("its settings are damaged") from error
    if unknown := set(modes) - set(_POOLING_FLAGS.values()):
        raise ValueError(f"its pooling, {min(unknown)}, is not known")
    return usage


def _check_model(config: dict[str, Any], modules: list[str], has_onnx: bool) -> None:
    if further := set(modules) - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(f"it has a {min(further)} module, which cannot be run")
    tasks = "Classification|QuestionAnswering|CausalLM|LMHead|Generation" + "|MaskedLM|PreTraining" * (
        not modules
    )
    for architecture in config.get("architectures") or ():
        if re.search(tasks, architecture):
            raise ValueError(f"it is a {architecture}, not a sentence encoder")
    if not has_onnx and (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError(f"it has no {ONNX}, and is not a BERT model")
