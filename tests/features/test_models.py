"""Pretrained models: their vectors beside those of their own libraries, and their configurations."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from stopwise.errors import Conflict, InvalidInput
from stopwise.features.dataset import Context
from stopwise.features.text.language import MULTILINGUAL_MODEL, choose_model
from stopwise.features.text.sentences import DEFAULT_MODEL, MOST_PARTS, load_encoder, new_recipe
from stopwise.features.vision.embedding import load_embedder

REFERENCE = Path(__file__).with_name("reference.zip")
VECTORS = json.loads(zipfile.Path(REFERENCE, "vectors.json").read_text())


@pytest.fixture
def small(tmp_path, monkeypatch):
    """The folder of small models with random weights, as sentence-transformers 6.3 saves them."""
    with zipfile.ZipFile(REFERENCE) as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("STOPWISE_MODEL_DIR", str(tmp_path))
    return tmp_path / "small"


def embed(recipe, *texts):
    return load_encoder(new_recipe(recipe) if isinstance(recipe, str) else recipe).embed(texts, Context())


def cosines(model):
    expected = VECTORS["texts"][model]
    return (embed(model, *expected) * list(expected.values())).sum(axis=1)


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize("name", ["cls", "several", "dense", "prompted", "onnx"])
def test_a_configuration_is_honoured(small, name):
    assert cosines(f"small/{name}").min() > 0.999


@pytest.mark.parametrize("model", [DEFAULT_MODEL, MULTILINGUAL_MODEL])
def test_the_default_sentence_encoders_match_their_references(model):
    found = cosines(model)
    assert found.mean() > 0.99
    assert found.min() > 0.98


def test_dinov2_matches_its_reference_on_pages_and_drawings():
    def least(recipe):
        embedder, stored = load_embedder(recipe)
        with zipfile.ZipFile(REFERENCE) as archive:
            return stored, min(
                embedder.describe(Image.open(archive.open(name)).convert("RGB"))["matrix"] @ vector
                for name, vector in VECTORS["images"].items()
            )

    recipe, cosine = least({"model": None})
    assert cosine > 0.98
    assert least(recipe) == (recipe, cosine)
    # A data set of release 0.1.0 keeps the features that it has.
    assert least({"model": recipe["model"], "weights": recipe["weights"]})[1] < 0.95


def test_pooling_flags_are_read_too(small):
    flags = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (small / "cls/1_Pooling/config.json").write_text(json.dumps(flags))
    assert cosines("small/cls").min() > 0.999


@pytest.mark.parametrize(
    ("file", "field"), [("tokenizer_config", "model_max_length"), ("sentence_bert_config", "max_seq_length")]
)
def test_a_long_text_is_read_whole_in_parts_that_the_model_takes(small, file, field):
    edit(small / f"prompted/{file}.json", **{field: 7})  # Two marks, the prompt's two words, and three more.
    whole, *parts = embed("small/prompted", "the cat sat on a mat", "the cat sat", "on a mat")
    assert whole == pytest.approx(sum(parts) / np.linalg.norm(sum(parts)), abs=1e-5)
    whole, *parts = embed(
        "small/prompted", "cat " * 300 * MOST_PARTS + "dog " * 300 * MOST_PARTS, "cat " * 3, "dog " * 3
    )
    assert whole == pytest.approx(sum(parts) / np.linalg.norm(sum(parts)), abs=1e-5)


def test_lower_case(small):
    assert embed("small/cls", "CAT") != pytest.approx(embed("small/cls", "cat"), abs=0.01)
    edit(small / "cls/sentence_bert_config.json", do_lower_case=True)
    assert embed("small/cls", "CAT") == pytest.approx(embed("small/cls", "cat"))


def test_a_recipe_keeps_its_vectors_when_the_configuration_changes(small):
    recipe = json.loads(json.dumps(new_recipe("small/dense")))
    before = embed(recipe, "the cat")
    edit(small / "dense/1_Pooling/config.json", pooling_mode="cls")
    assert embed(recipe, "the cat") == pytest.approx(before)
    layer = small / "dense/2_Dense/model.safetensors"
    layer.write_bytes(layer.read_bytes()[:-4] + bytes(4))
    with pytest.raises(Conflict, match="has changed"):
        embed(recipe, "the cat")


def test_a_recipe_of_the_first_release_still_takes_the_mean_of_a_texts_start(small):
    old = {"model": "small/cls", "weights": new_recipe("small/cls")["weights"]}
    start = "the cat sat on a mat the " * 2
    found = embed(old, start + "dog " * 50)
    edit(small / "cls/1_Pooling/config.json", pooling_mode="mean")
    assert found == pytest.approx(embed("small/cls", start), abs=1e-6)


@pytest.mark.parametrize(
    ("file", "fields", "cause"),
    [
        ("dense/1_Pooling/config", {"pooling_mode": "median"}, "pooling is median"),
        ("dense/2_Dense/config", {"activation_function": "torch.nn.SiLU"}, "activation SiLU"),
        ("dense/2_Dense/config", {"use_residual": True}, "not a plain layer"),
        ("dense/config", {"model_type": "t5"}, "type is t5"),
        ("dense/config", {"position_embedding_type": "alibi"}, "not a plain BERT"),
        ("dense/sentence_bert_config", {"max_seq_length": "many"}, "cannot be used"),
        ("prompted/1_Pooling/config", {"include_prompt": False}, "prompt"),
    ],
)
def test_what_cannot_be_honoured_is_refused_without_the_weights(small, file, fields, cause):
    model = file.partition("/")[0]
    edit(small / f"{file}.json", **fields)
    (small / model / "model.safetensors").unlink()
    with pytest.raises(InvalidInput, match=cause):
        new_recipe(f"small/{model}")


@pytest.mark.parametrize(
    ("change", "cause"), [({"type": "own.Dense"}, "modules are"), ({"path": "../cls"}, "outside it")]
)
def test_a_strange_module_is_refused(small, change, cause):
    modules = json.loads((path := small / "dense/modules.json").read_text())
    path.write_text(json.dumps([*modules[:2], modules[2] | change]))
    with pytest.raises(InvalidInput, match=cause):
        new_recipe("small/dense")


@pytest.mark.parametrize("file", ["onnx/onnx/model.onnx", "cls/model.safetensors", "cls/tokenizer.json"])
def test_a_broken_file_is_a_bad_model(small, file):
    (small / file).write_bytes(b"broken")
    with pytest.raises(InvalidInput, match="cannot be used"):
        new_recipe(f"small/{file.partition('/')[0]}")


ENGLISH, _, _, GERMAN, RUSSIAN, CHINESE, _ = VECTORS["texts"][DEFAULT_MODEL]


def numbered(text, count):
    return [f"{text} {number}" for number in range(count)]


@pytest.mark.parametrize(
    ("texts", "model"),
    [
        (numbered(GERMAN, 5), MULTILINGUAL_MODEL),
        ([RUSSIAN], MULTILINGUAL_MODEL),
        ([CHINESE], MULTILINGUAL_MODEL),
        (numbered(ENGLISH, 70) + numbered(GERMAN, 30), MULTILINGUAL_MODEL),
        (numbered(ENGLISH, 95) + numbered(GERMAN, 5), DEFAULT_MODEL),
        (numbered(f"{ENGLISH} 🙂 “Café” https://example.com/a/b", 50), DEFAULT_MODEL),
        (["ok", "pizza", "salsa verde", "no"], DEFAULT_MODEL),
        (["", "12 34", "🙂"], DEFAULT_MODEL),
    ],
)
def test_the_model_is_chosen_from_the_texts(texts, model):
    chosen, note = choose_model(texts)
    assert (chosen, model in note) == (model, True)


def test_a_model_folder_without_the_multilingual_model_still_serves_and_says_so(small):
    chosen, note = choose_model([RUSSIAN])
    assert (chosen, f"put {MULTILINGUAL_MODEL} in" in note) == (DEFAULT_MODEL, True)
