"""Writes reference.zip: what sentence-transformers and transformers make of a few inputs, in float32.

uv run --no-project --with sentence-transformers --with onnx --with pillow tests/features/write_reference.py
"""

import json
import random
import shutil
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import onnx
import torch
import transformers
from PIL import Image, ImageDraw, ImageFont
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer

SHORT = ["the cat sat on a mat", "A dog ran", "lost my bank card", "mat"]
PROSE = [
    "My card still has not arrived after two weeks.",
    "WIN a £500 prize!!! Txt YES to 80082 now",
    "def mean(xs): return sum(xs) / len(xs)",
    "Die Regierung hat den Haushalt für das kommende Jahr beschlossen.",
    "Сборная выиграла финал в дополнительное время.",
    "科学家发现了一颗新的行星。",
    "The trial gave the drug to 240 adults, and measured their blood pressure each week. " * 5,
]
WIDTH = 32


def tiny(folder, kind):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(" ".join(SHORT).lower().split()))]
    sizes = {
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
    }
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(words), max_position_embeddings=16, initializer_range=0.2, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    return Transformer(str(folder))


def export(model, folder):
    class Tokens(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, ids, mask):
            return self.model(input_ids=ids, attention_mask=mask).last_hidden_state

    (path := folder / "onnx/model.onnx").parent.mkdir()
    ids, names = torch.full((2, 5), 5), ["input_ids", "attention_mask"]
    axes = {name: {0: "texts", 1: "length"} for name in names}
    torch.onnx.export(
        Tokens().eval(), (ids, ids // 5), path, input_names=names, dynamic_axes=axes, dynamo=False
    )
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="model.onnx_data")
    (folder / "model.safetensors").unlink()


def small_models(root, scratch):
    bert, mpnet = tiny(scratch / "bert", "bert"), tiny(scratch / "mpnet", "mpnet")
    modes = ("weightedmean", "max", "lasttoken", "mean_sqrt_len_tokens")
    layers = [Dense(WIDTH, 24), Normalize(), Dense(24, 16, False, torch.nn.Identity())]
    prompted = {"prompts": {"own": "my bank "}, "default_prompt_name": "own", "truncate_dim": 20}
    models = {
        "cls": SentenceTransformer(modules=[bert, Pooling(WIDTH, "cls")]),
        "several": SentenceTransformer(modules=[bert, Pooling(WIDTH, modes)]),
        "dense": SentenceTransformer(modules=[bert, Pooling(WIDTH), *layers]),
        "prompted": SentenceTransformer(modules=[bert, Pooling(WIDTH)], **prompted),
        "onnx": SentenceTransformer(modules=[mpnet, Pooling(WIDTH, "max"), Dense(WIDTH, 8)]),
    }
    for name, model in models.items():
        model.save(str(root / "small" / name), create_model_card=False)
        yield f"small/{name}", SHORT, model
    export(mpnet.auto_model, root / "small/onnx")


def pictures():
    chance, words = random.Random(0), " ".join(PROSE[:1] + PROSE[-1:]).split()
    for size, lines in [(11, 45), (16, 8), (28, 14)]:
        page = Image.new("L", (500, 700), 255)
        text = textwrap.wrap(" ".join(chance.choices(words, k=900)), 900 // size)[:lines]
        ImageDraw.Draw(page).text((20, 20), "\n".join(text), 0, ImageFont.load_default(size))
        yield f"page-{size}", page.point(lambda grey: grey // 64 * 85)
    for shape in ("line", "ellipse", "rectangle"):
        drawing = Image.new("L", (400, 400), 255)
        for _ in range(3):
            corners = sorted(chance.sample(range(20, 380), 4))
            getattr(ImageDraw.Draw(drawing), shape)(corners, **{"fill" if shape == "line" else "outline": 0})
        yield f"drawing-{shape}", drawing
    yield "fractal", Image.effect_mandelbrot((120, 120), (-2, -1.2, 0.8, 1.2), 60)


def main(root, scratch):
    torch.manual_seed(0)
    real = [
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ]
    texts = {}
    for name, inputs, model in [
        *small_models(root, scratch),
        *((n, PROSE, SentenceTransformer(n)) for n in real),
    ]:
        vectors = model.encode(inputs, normalize_embeddings=True)
        texts[name] = dict(zip(inputs, vectors.astype(float).round(4).tolist(), strict=True))

    dinov2, images = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval(), {}
    for name, picture in pictures():
        picture.save(root / f"{name}.png", optimize=True)
        pixels = np.asarray(picture.convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)) / 255
        pixels = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.inference_mode():
            vector = dinov2(torch.tensor(pixels).float().permute(2, 0, 1)[None]).pooler_output[0]
        images[f"{name}.png"] = (vector / vector.norm()).double().round(decimals=4).tolist()
    (root / "vectors.json").write_text(json.dumps({"texts": texts, "images": images}))
    shutil.make_archive(str(Path(__file__).with_name("reference")), "zip", root)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        main(Path(first), Path(second))
