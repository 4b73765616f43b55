import json

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import Conflict, InvalidInput, Unavailable
from stopwise.features.dataset import Context, Encoder
from stopwise.features.reading import encode, prepare
from stopwise.features.text.language import MULTILINGUAL_MODEL
from stopwise.features.text.sentences import DEFAULT_MODEL, load_encoder, new_recipe

WORDS = ["[UNK]", "[CLS]", "the", "cat", "dog", "sat", "ran", "on", "a", "mat", "bank", "card", "lost", "my"]
TEXTS = ["the cat sat on a mat", "a dog ran on the mat", "lost my bank card", "my card lost the bank"]
WIDTH, HEADS = 32, 4


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """A small BERT with random weights, in the operator's folder under the default model's name."""
    random, weights = np.random.default_rng(0), {}
    for name, rows in [("word", len(WORDS)), ("position", 16), ("token_type", 2)]:
        weights[f"embeddings.{name}_embeddings.weight"] = random.normal(size=(rows, WIDTH))
    layer = "encoder.layer.0."
    for name in ["self.query", "self.key", "self.value", "output.dense"]:
        weights[f"{layer}attention.{name}.weight"] = random.normal(size=(WIDTH, WIDTH)) / 4
    weights[f"{layer}intermediate.dense.weight"] = random.normal(size=(2 * WIDTH, WIDTH)) / 4
    weights[f"{layer}output.dense.weight"] = random.normal(size=(WIDTH, 2 * WIDTH)) / 4
    for name in ["embeddings", f"{layer}attention.output", f"{layer}output"]:
        weights[f"{name}.LayerNorm.weight"] = random.uniform(0.5, 1.5, WIDTH)
    weights |= {name[:-6] + "bias": random.normal(size=len(array)) / 4 for name, array in weights.items()}

    folder = tmp_path / DEFAULT_MODEL
    (folder / "1_Pooling").mkdir(parents=True)
    save_file(
        {name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors"
    )
    sizes = {
        "hidden_size": WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": 1,
        "max_position_embeddings": 16,
    }
    vocabulary = {
        "type": "WordPiece",
        "vocab": {word: n for n, word in enumerate(WORDS)},
        "unk_token": "[UNK]",
    }
    files = {
        "config.json": {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12} | sizes,
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
        "tokenizer.json": {
            "version": "1.0",
            "model": vocabulary | {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[CLS]", 1]},
        },
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    monkeypatch.setenv("STOPWISE_MODEL_DIR", str(tmp_path))
    return weights


@pytest.fixture
def saved(tmp_path):
    def write(**columns):
        pl.DataFrame(columns).write_csv(tmp_path / "blob")
        return tmp_path / "blob"

    return write


def plain_bert(weights, text):
    def linear(states, name):
        return states @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def norm(states, name):
        states = (states - states.mean(1, keepdims=True)) / states.std(1, keepdims=True)
        return states * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    tokens = [1, *map(WORDS.index, text.split()), 1]
    rows = {"word": tokens, "position": range(len(tokens)), "token_type": 0}
    states = norm(
        sum(weights[f"embeddings.{name}_embeddings.weight"][rows[name]] for name in rows), "embeddings"
    )
    query, key, value = (
        np.stack(np.split(linear(states, f"attention.self.{part}"), HEADS, 1))
        for part in ["query", "key", "value"]
    )
    seen = np.hstack(softmax(query @ key.mT / np.sqrt(WIDTH / HEADS), 2) @ value)
    states = norm(states + linear(seen, "attention.output.dense"), "encoder.layer.0.attention.output")
    wide = linear(states, "intermediate.dense")
    states = norm(
        states + linear(wide * (1 + erf(wide / 2**0.5)) / 2, "output.dense"), "encoder.layer.0.output"
    )
    return states.mean(0) / np.linalg.norm(states.mean(0))


def test_the_graph_computes_bert(weights):
    vectors = load_encoder(new_recipe(DEFAULT_MODEL)).embed(TEXTS, Context())
    np.testing.assert_allclose(vectors, [plain_bert(weights, text) for text in TEXTS], atol=0.02)


@pytest.mark.parametrize("features", ["auto", "tfidf"])
def test_prose_is_found_and_a_text_has_the_same_features_alone(weights, saved, features):
    done = []
    prepared = prepare(
        saved(said=TEXTS, age=[5, 9, 2, 7]), "", ReadOptions(features=features), Context(done.append)
    )
    matrix = prepared.pool.features.matrix
    assert (prepared.kind, prepared.text_column) == ("text", "said")
    assert matrix[:, 0].tolist() == [5, 9, 2, 7]
    assert done == sorted(done) and done[-1] == 1
    _, alone = encode(saved(age=[9], said=TEXTS[1:2]), "", prepared.encoder)
    np.testing.assert_allclose(alone.matrix, matrix[1:2], atol=1e-5)


@pytest.mark.parametrize("features", ["auto", "tfidf"])
def test_empty_and_very_long_texts(weights, saved, features):
    texts = [*TEXTS, "", "the cat " * 100_000, "🙂", None]
    options = ReadOptions(text_column="t", label_column="y", features=features)
    prepared = prepare(saved(t=texts, y=["a"] * 8), "", options)
    assert np.isfinite(prepared.pool.features.matrix).all()
    assert prepared.items.cells[5]["t"] == texts[5]
    assert prepared.pool.duplicates.tolist() == [0, 1, 2, 3, 4, 5, 6, 4]
    assert prepared.report.columns[0].gaps == 2


def test_tfidf_puts_texts_that_share_words_together_and_bounds_the_width(saved):
    random = np.random.default_rng(0)
    topics = [[random.bytes(3).hex() for _ in range(40)] for _ in range(2)]
    texts = [" ".join(random.choice(topics[n % 2], 10)) for n in range(400)]
    matrix = prepare(saved(text=texts), "", ReadOptions(features="tfidf")).pool.features.matrix
    assert matrix.shape == (400, 256)
    nearest = (matrix @ matrix.T - 2 * np.eye(400)).argmax(axis=1)
    assert (nearest % 2 == np.arange(400) % 2).all()


def test_one_text_a_line(tmp_path):
    (file := tmp_path / "blob").write_text('Well, "this" is it.\nAnd that; is, that.\n')
    prepared = prepare(
        file, "", ReadOptions(separator="none", header_row=0, text_column="column_1", features="tfidf")
    )
    assert prepared.items.cells[0] == {"column_1": 'Well, "this" is it.'}
    assert encode(file, "", prepared.encoder)[0] == ["0", "1"]


def test_a_missing_model_is_an_error_that_says_how_to_go_on(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("STOPWISE_MODEL_DIR", str(tmp_path))
    with pytest.raises(Unavailable, match=r"STOPWISE_MODEL_DIR.*features=tfidf"):
        prepare(saved(text=TEXTS), "", ReadOptions())
    assert prepare(saved(x=[1, 5, 2], c=["a b", "c d", "a b"]), "", ReadOptions()).kind == "table"


@pytest.mark.parametrize("model", ["../models", "/models/a", "a/../b", "a/..", "file:///a/b", "plain"])
def test_a_model_name_is_never_a_path(weights, saved, model):
    with pytest.raises(InvalidInput, match="owner/name"):
        prepare(saved(text=TEXTS), "", ReadOptions(model=model))


def test_changed_weights_are_noticed(weights, saved, tmp_path):
    prepared = prepare(saved(text=TEXTS), "", ReadOptions())
    save_file(
        {name: -array for name, array in weights.items()}, tmp_path / DEFAULT_MODEL / "model.safetensors"
    )
    with pytest.raises(Conflict, match="has changed"):
        encode(saved(text=TEXTS), "", prepared.encoder)


@pytest.mark.parametrize("features", ["auto", "tfidf"])
def test_the_end_of_a_long_text_counts_but_not_for_an_older_data_set(weights, saved, features):
    encoder = prepare(saved(text=TEXTS), "", ReadOptions(features=features)).encoder
    file = saved(text=["the cat " * 3_000 + ending * 3_000 for ending in ("a dog ", "my card ")])
    first, second = encode(file, "", encoder)[1].matrix
    assert np.abs(first - second)[:WIDTH].max() > 0.05
    old = {name: value for name, value in encoder.recipe["text"].items() if name in ("model", "weights")}
    first, second = encode(file, "", Encoder(encoder.recipe | {"text": old}, encoder.arrays))[1].matrix
    np.testing.assert_array_equal(first, second)


def test_the_report_names_the_model(weights, saved, tmp_path):
    (tmp_path / MULTILINGUAL_MODEL).symlink_to(tmp_path / DEFAULT_MODEL)
    chinese = ["我的银行卡丢了", "猫坐在垫子上", "狗在跑"]
    for texts, asked, model in [
        (TEXTS, None, DEFAULT_MODEL),
        (chinese, None, MULTILINGUAL_MODEL),
        (chinese, DEFAULT_MODEL, DEFAULT_MODEL),
    ]:
        made = prepare(saved(text=texts), "", ReadOptions(text_column="text", model=asked))
        assert made.encoder.recipe["text"]["model"] == model
        assert f"embedded with {model}" in made.report.notes[-1]
