"""A small pretrained sentence encoder, run by ONNX Runtime. Importing this module needs no extra."""

import hashlib
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.errors import AnnotatorError
from annotator.files import whole

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_ONNX, _SAFETENSORS = "onnx/model_quantized.onnx", "model.safetensors"
_TOKENIZER, _CONFIG = "tokenizer.json", "config.json"
_LAYOUTS = [(_TOKENIZER, _ONNX), (_TOKENIZER, _SAFETENSORS, _CONFIG)]
_EXTRA = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_TEXTS_AT_ONCE = 4096


@dataclass(frozen=True)
class _Pinned:
    revision: str
    files: tuple[str, ...]
    megabytes: int


_PINNED = {
    DEFAULT_ENCODER: _Pinned("751bff37182d3f1213fa05d7196b954e230abad9", _LAYOUTS[0], 23),
    MULTILINGUAL_ENCODER: _Pinned("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", _LAYOUTS[1], 480),
}
_loaded: dict[str, "Encoder"] = {}
_loading = threading.Lock()


class Encoder:
    """Texts to unit vectors, by the mean of a transformer's last states. Threads may share one."""

    def __init__(self, network: bytes, vocabulary: bytes) -> None:
        import onnxruntime
        import tokenizers

        self.network, self.vocabulary = network, vocabulary
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one short text is too little work to share
        try:
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_str(vocabulary.decode()).compile()
        except Exception as error:  # neither library's errors have a narrower common base
            raise ValueError("its files are damaged") from error
        self._inputs = [each.name for each in self._session.get_inputs()]

    @cached_property
    def identity(self) -> str:
        """Changes whenever the vectors might."""
        digest = hashlib.sha256(self.network)
        digest.update(self.vocabulary)
        return digest.hexdigest()[:16]

    @cached_property
    def dimensions(self) -> int:
        return len(self._mean_state([0]))

    def embed(self, texts: pl.Series, tokens: int = 64) -> NDArray[np.float32]:
        """A unit vector for the first `tokens` of each text, which no other text affects."""
        from tokenizers import Truncation

        cut = texts.cast(pl.String).fill_null("").str.slice(0, 10 * tokens)
        distinct, places = np.unique(cut.to_numpy(), return_inverse=True)
        vectors = np.empty((len(distinct), self.dimensions), np.float32)
        # Texts go singly: in a quantised network, each text of a batch would shift the others' vectors.
        with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            for start in range(0, len(distinct), _TEXTS_AT_ONCE):
                rows = slice(start, start + _TEXTS_AT_ONCE)
                encoded = self._tokenizer.encode_batch(
                    list(distinct[rows]), padding=None, truncation=Truncation(tokens)
                )
                vectors[rows] = list(threads.map(self._mean_state, (text.ids for text in encoded)))
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[places]

    def _mean_state(self, tokens: list[int]) -> NDArray[np.float32]:
        ids = np.array([tokens], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0].mean(axis=0)


def load_encoder(name: str, *, download: bool = True) -> Encoder:
    """The encoder in a folder, or else in the Hugging Face repository of that name; one for each process.

    Pass `download=False` unless the user has asked for this encoder.
    """
    with _loading:
        if name not in _loaded:
            if not all(map(find_spec, _EXTRA)):
                raise AnnotatorError("an encoder needs an extra: pip install 'annotator[encoder]'")
            try:
                vocabulary, *weights = _find_files(name, download)
                network = weights[0] if len(weights) == 1 else _converted(*weights)
                _loaded[name] = Encoder(network.read_bytes(), vocabulary.read_bytes())
            except (OSError, ValueError) as error:
                cause = str(error).strip().partition("\n")[0]
                raise AnnotatorError(f"{name}: cannot load the encoder ({cause})") from None
        return _loaded[name]


def _find_files(name: str, download: bool) -> list[Path]:
    """The files of one of the layouts."""
    if (folder := Path(name).expanduser()).is_dir():
        for files in _LAYOUTS:
            if all((folder / file).is_file() for file in files):
                return [folder / file for file in files]
        raise ValueError(f"the folder needs {_TOKENIZER}, with {_ONNX} or with {_SAFETENSORS} and {_CONFIG}")

    from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache

    pinned = _PINNED.get(name)
    revision = pinned.revision if pinned else None
    for files in [pinned.files] if pinned else _LAYOUTS:
        cached = [try_to_load_from_cache(name, file, revision=revision) for file in files]
        if all(isinstance(path, str) for path in cached):
            return [Path(str(path)) for path in cached]
    if not download:
        raise ValueError("it is not on this machine; name it with --encoder to download it")
    details = f"{pinned.megabytes} MB, revision {pinned.revision[:7]}" if pinned else "its newest revision"
    print(f"Downloading the encoder {name} ({details}) from Hugging Face, once.", file=sys.stderr)
    try:
        files = pinned.files if pinned else _LAYOUTS[_ONNX not in list_repo_files(name)]
        return [Path(hf_hub_download(name, file, revision=revision)) for file in files]
    except Exception as error:  # the hub passes on the errors of whichever HTTP client it uses
        raise OSError(f"no such folder, and the download failed: {error}") from error


def _converted(weights: Path, config: Path) -> Path:
    """The ONNX form of a model that comes without one, kept beside the downloads."""
    from huggingface_hub import cached_assets_path

    state = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in (weights, config)]
    name = hashlib.sha256(repr(state).encode()).hexdigest()[:16]
    network = cached_assets_path("annotator", "encoders", "format1") / f"{name}.onnx"
    if not network.exists():
        from annotator.bert import quantised_network

        with whole(network) as scratch:
            scratch.write_bytes(quantised_network(weights, config))
    return network
