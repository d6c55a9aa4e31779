"""A small pretrained sentence encoder, run by ONNX Runtime."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
import tokenizers

from annotator.errors import AnnotatorError
from annotator.products.vectors import Floats

_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")


class Encoder:
    def __init__(self, network: bytes, vocabulary: bytes) -> None:
        self.network, self.vocabulary = network, vocabulary
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one short text is too little work to share
        try:
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_str(vocabulary.decode()).compile()
        except Exception as error:  # neither library's errors have a narrower common base
            raise ValueError("its files are damaged") from error

    @classmethod
    def named(cls, name: str) -> "Encoder":
        """From a folder, or else from the Hugging Face repository of that name."""
        try:
            return cls(*(_locate(name, file).read_bytes() for file in _FILES))
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise AnnotatorError(
                f"{name}: cannot load the encoder ({cause}); use --encoder FOLDER or none"
            ) from None

    def embed(self, texts: pl.Series, tokens: int) -> Floats:
        """A unit vector for the first `tokens` of each text."""
        distinct, places = np.unique(texts.str.slice(0, 10 * tokens).to_numpy(), return_inverse=True)
        encoded = self._tokenizer.encode_batch(
            list(distinct), padding=None, truncation=tokenizers.Truncation(tokens)
        )
        # Texts go singly: in a quantised network, each text of a batch would shift the others' vectors.
        with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            vectors = np.stack(
                list(threads.map(self._mean_state, (np.array([text.ids], np.int64) for text in encoded)))
            )
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[places]

    def _mean_state(self, ids: np.ndarray) -> Floats:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        return self._session.run(None, wanted)[0][0].mean(axis=0)


def _locate(name: str, file: str) -> Path:
    if Path(name).is_dir():
        return Path(name, file)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
