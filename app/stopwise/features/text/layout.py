"""What a sentence-transformers model's configuration files say about making a text's vector."""

import json
from typing import Any

from msgspec import Struct, convert

from stopwise.features.hub import Repository
from stopwise.features.text.pooling import ACTIVATIONS, POOLINGS

MOST_TOKENS = 512
"""At once. The work grows with the square of this, and longer texts are read in parts."""
_USUAL_TOKENS = 256
_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
"""How pooling was named before sentence-transformers 5.4, in the order that the results are joined."""
_ONNX_FILES = ("onnx/model.onnx", "model.onnx")


class Step(Struct, frozen=True):
    """After pooling: a dense layer, or without `weights` a scaling to length 1."""

    weights: str | None = None
    activation: str = "Identity"


class Layout(Struct, frozen=True, kw_only=True):
    """It is stored in a data set's recipe. The defaults are what a recipe without one means."""

    weights: tuple[str, ...] = ("model.safetensors",)
    """Those of a BERT, or an ONNX graph and the file of its weights, if it has one."""
    tokens: int
    """How many the model reads at once, its own marks included."""
    pooling: tuple[str, ...]
    steps: tuple[Step, ...] = ()
    width: int | None = None
    """Vectors are cut to this."""
    prompt: str = ""
    lower_case: bool = False
    parts: int = 1
    """Of a longer text, the most that are read. With 1, that is its start."""

    @property
    def files(self) -> list[str]:
        return [
            "config.json",
            "tokenizer.json",
            *self.weights,
            *filter(None, (s.weights for s in self.steps)),
        ]


def read_layout(source: Repository, parts: int) -> Layout:
    """Raises ValueError for what cannot be honoured, before any weights are fetched."""
    config = _required(source, "config.json")
    pooling, steps = _modules(source)
    own, whole = (
        _optional(source, name) or {}
        for name in ("sentence_bert_config.json", "config_sentence_transformers.json")
    )
    if (task := own.get("transformer_task", "feature-extraction")) != "feature-extraction":
        raise ValueError(f"its task is {task}")
    prompt = whole["prompts"][name] if (name := whole.get("default_prompt_name")) else ""
    if prompt and not pooling.get("include_prompt", True):
        raise ValueError("it leaves its prompt out of the pooling")
    tokens = (
        own.get("max_seq_length")
        or (_optional(source, "tokenizer_config.json") or {}).get("model_max_length")
        or _USUAL_TOKENS
    )
    is_decoder = "".join(config.get("architectures") or ()).endswith("ForCausalLM")
    found = {
        "tokens": int(min(tokens, MOST_TOKENS, config.get("max_position_embeddings") or MOST_TOKENS)),
        "pooling": _modes(pooling) if pooling or not is_decoder else ["lasttoken"],
        "steps": steps,
        "width": whole.get("truncate_dim"),
        "prompt": prompt,
        "lower_case": bool(own.get("do_lower_case")),
        "parts": parts,
    }
    if not source.has("tokenizer.json"):
        raise source.missing("tokenizer.json")
    return convert(found | {"weights": _weights(source, config)}, Layout)


def first_layout(source: Repository) -> Layout:
    """What release 0.1.0 made of every model. Its data sets must keep their features."""
    positions = _required(source, "config.json")["max_position_embeddings"]
    is_first = _required(source, "1_Pooling/config.json").get("pooling_mode_cls_token")
    return Layout(tokens=min(_USUAL_TOKENS, positions), pooling=("cls" if is_first else "mean",))


def _modules(source: Repository) -> tuple[dict[str, Any], list[dict[str, str]]]:
    """The pooling's configuration, and the steps after it."""
    if not (modules := _optional(source, "modules.json")):
        return _optional(source, "1_Pooling/config.json") or {}, []
    kinds = [
        module["type"].rpartition(".")[2]
        if module["type"].startswith("sentence_transformers.")
        else module["type"]
        for module in modules
    ]
    if kinds[:2] != ["Transformer", "Pooling"] or set(kinds[2:]) - {"Dense", "Normalize", "Dropout"}:
        raise ValueError(f"its modules are {', '.join(kinds)}")
    if modules[0]["path"]:
        raise ValueError("its transformer is in a subfolder")
    steps = [
        _dense(source, module["path"]) if kind == "Dense" else {}
        for kind, module in zip(kinds, modules, strict=True)
        if kind in ("Dense", "Normalize")
    ]
    return _required(source, f"{modules[1]['path']}/config.json"), steps


def _dense(source: Repository, folder: str) -> dict[str, str]:
    config = _required(source, f"{folder}/config.json")
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in ACTIVATIONS:
        raise ValueError(f"{folder} has the activation {activation}")
    ends = {config.get(f"module_{end}_name") or "sentence_embedding" for end in ("input", "output")}
    if config.get("use_residual") or ends != {"sentence_embedding"}:
        raise ValueError(f"{folder} is not a plain layer on the pooled vector")
    if not source.has(weights := f"{folder}/model.safetensors"):
        raise ValueError(f"it has no {weights}, and pickled weights are never read")
    return {"weights": weights, "activation": activation}


def _modes(pooling: dict[str, Any]) -> list[str]:
    flagged = [mode for flag, mode in _FLAGS.items() if pooling.get(f"pooling_mode_{flag}")]
    named = pooling.get("pooling_mode") or flagged or "mean"
    modes = [named] if isinstance(named, str) else list(named)
    if unknown := set(modes) - POOLINGS.keys():
        raise ValueError(f"its pooling is {min(unknown)}")
    return modes


def _weights(source: Repository, config: dict[str, Any]) -> list[str]:
    kind = (
        config["model_type"],
        config.get("hidden_act"),
        config.get("position_embedding_type") or "absolute",
    )
    is_bert = kind == ("bert", "gelu", "absolute") and not config.get("auto_map")
    for name in ("model.safetensors", *_ONNX_FILES) if is_bert else _ONNX_FILES:
        if source.has(name):
            is_split = name in _ONNX_FILES and source.has(f"{name}_data")
            return [name, f"{name}_data"] if is_split else [name]
    if is_bert:
        raise source.missing("model.safetensors")
    raise ValueError(f"its type is {kind[0]}, not a plain BERT, and it has no {_ONNX_FILES[0]}")


def _required(source: Repository, name: str) -> Any:
    return json.loads(source.file(name).read_bytes())


def _optional(source: Repository, name: str) -> Any:
    return _required(source, name) if source.has(name) else None
