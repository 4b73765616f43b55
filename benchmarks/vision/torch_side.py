"""DINOv2-small under transformers and torch. It runs in the peer's environment and prints JSON."""

import io
import json
import sys
import time
import zipfile

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

MODEL = "facebook/dinov2-small"


def embed(archive, processor, model, batch):
    names, vectors = archive.namelist(), []
    for first in range(0, len(names), batch):
        images = [Image.open(io.BytesIO(archive.read(name))).convert("RGB") for name in names[first:][:batch]]
        with torch.inference_mode():
            vectors.append(model(**processor(images, return_tensors="pt")).pooler_output.numpy())
    return np.concatenate(vectors)


if __name__ == "__main__":
    # The same squeeze to 224 x 224 as ours, so that the vectors can be compared.
    processor = AutoImageProcessor.from_pretrained(
        MODEL, size={"height": 224, "width": 224}, do_center_crop=False
    )
    model = AutoModel.from_pretrained(MODEL).eval()
    archive, seconds = zipfile.ZipFile(sys.argv[1]), {}
    with torch.inference_mode():
        model(torch.zeros(1, 3, 224, 224))
    for batch in (1, 4, 16):
        started = time.perf_counter()
        vectors = embed(archive, processor, model, batch)
        seconds[batch] = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "vectors": vectors.tolist()}))
