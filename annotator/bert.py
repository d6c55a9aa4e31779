"""A BERT model's weights as a quantised ONNX network, so that running it needs no PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import SafetensorError
from safetensors.numpy import load_file

_RUNTIME = "com.microsoft"  # ONNX Runtime's own fused operators
_WEIGHT_RANGE = 63  # with a full byte, sums of products overflow on processors without VNNI


def quantised_network(weights: Path, config: Path) -> bytes:
    """A network from the `input_ids` of one text to its last states."""
    settings = json.loads(config.read_bytes())
    try:
        graph = _BertGraph(load_file(weights), settings)
        states = graph.embeddings()
        for layer in range(settings["num_hidden_layers"]):
            states = graph.layer(states, f"encoder.layer.{layer}")
    except (SafetensorError, KeyError, TypeError) as error:
        raise ValueError("its weights are damaged, or are not those of a sentence encoder") from error
    return graph.serialised(states)


class _BertGraph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: dict[str, NDArray[Any]], settings: dict[str, Any]) -> None:
        self._weights = {name: values.astype(np.float32, copy=False) for name, values in weights.items()}
        self._heads, self._epsilon = settings["num_attention_heads"], settings["layer_norm_eps"]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        words, positions, types = (
            self._weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        table, scales = _quantised(words, 127)
        rows = self._node("Cast", self._node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        tokens = self._node("Mul", rows, self._node("Gather", scales[:, None], "input_ids"))
        length = self._node("Shape", "input_ids", start=1)
        places = self._node("Slice", positions + types[0], np.zeros(1, np.int64), length)
        return self._normalised(tokens, places, "embeddings")

    def layer(self, states: str, name: str) -> str:
        inputs = [self._dense(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", *inputs, domain=_RUNTIME, num_heads=self._heads)
        change = self._dense(attended, f"{name}.attention.output.dense")
        states = self._normalised(states, change, f"{name}.attention.output")
        inner = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self._normalised(states, self._dense(inner, f"{name}.output.dense"), f"{name}.output")

    def serialised(self, output: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "bert",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

    def _dense(self, states: str, name: str) -> str:
        matrix, scales = _quantised(self._weights[f"{name}.weight"], _WEIGHT_RANGE)
        zeros, bias = np.zeros(len(scales), np.int8), self._weights[f"{name}.bias"]
        return self._node("DynamicQuantizeMatMul", states, matrix.T, scales, zeros, bias, domain=_RUNTIME)

    def _normalised(self, states: str, change: str, name: str) -> str:
        scale, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._node(
            "SkipLayerNormalization", states, change, scale, bias, domain=_RUNTIME, epsilon=self._epsilon
        )

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"node{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def _quantised(rows: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and the scale of each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / largest
    return np.rint(rows / scales[:, None]).astype(np.int8), scales
