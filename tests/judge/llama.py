"""A real llama.cpp server on loopback, with a small model converted to its format."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "layer_norm_rms_eps": "rms_norm_eps",
    "rope_freq_base": "rope_theta",
    "bos_token_id": "bos_token_id",
    "eos_token_id": "eos_token_id",
}


def _file(name):
    return Path(hf_hub_download(SMALL_MODEL, name)).read_bytes()


def convert(path):
    config, out = json.loads(_file("config.json")), gguf.GGUFWriter(path, "llama")
    for ours, theirs in _SIZES.items():
        getattr(out, f"add_{ours}")(config[theirs])
    _add_tokenizer(out)
    renaming = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    width = config["hidden_size"] // config["num_attention_heads"]  # of a head
    for name, stored in safetensors.deserialize(_file("model.safetensors")):
        halves = np.frombuffer(stored["data"], "<u2")  # bfloat16
        values = np.stack([0 * halves, halves], axis=1).view("<f4").reshape(stored["shape"])
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not a head's two halves
            rows = np.arange(len(values)).reshape(-1, 2, width // 2)
            values = values[rows.transpose(0, 2, 1).ravel()]
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim > 1 else "F32"]
        out.add_tensor(renaming.get_name(name, [".weight"]), gguf.quantize(values, kind), raw_dtype=kind)
    for part in ("header", "kv_data", "tensors"):
        getattr(out, f"write_{part}_to_file")()
    out.close()
    return path


def _add_tokenizer(out):
    tokenizer = json.loads(_file("tokenizer.json"))
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list([tokens[number] for number in range(len(tokens))])
    out.add_token_types(kinds)
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    out.add_chat_template(json.loads(_file("tokenizer_config.json"))["chat_template"])


@contextmanager
def llama_server(program, model, key):
    """Yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t 1 -c 4096 -np 1 --api-key {key} --offline --no-webui"
    with subprocess.Popen([program, "-m", model, *options.split()], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
