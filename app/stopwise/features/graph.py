"""Builds an ONNX model, one operation at a time, and runs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import DTypeLike, NDArray
from onnx import TensorProto, helper, numpy_helper

RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """An input is an earlier result's name or a constant. Returns the name of this result."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def model(self, source: str, dtype: DTypeLike, shape: Sequence[int | str], result: str) -> bytes:
        given = helper.make_tensor_value_info(source, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        made = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "model", [given], [made], self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString())


def session(model: bytes | Path, *weights: Path) -> Any:
    """`weights` are the files that a graph keeps its constants in."""
    options = onnxruntime.SessionOptions()
    # A thread for each batch beats several threads on one.
    options.intra_op_num_threads = 1
    if weights:
        # The hub's cache links each file to another folder, where the runtime refuses to look.
        contents = [np.memmap(path, mode="r") for path in weights]
        options.add_external_initializers_from_files_in_memory(
            [path.name for path in weights], contents, list(map(len, contents))
        )
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
