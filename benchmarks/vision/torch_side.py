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
        pixels = processor(images, return_tensors="pt").pixel_values
        with torch.inference_mode():
            vectors.append(model(pixels.to(model.dtype)).pooler_output.float().numpy())
    return np.concatenate(vectors)


if __name__ == "__main__":
    # The same squeeze to 224 x 224 as ours, so that the vectors can be compared.
    processor = AutoImageProcessor.from_pretrained(
        MODEL, size={"height": 224, "width": 224}, do_center_crop=False
    )
    torch.set_num_threads(1)
    archive, seconds = zipfile.ZipFile(sys.argv[1]), {}
    for precision in ("bfloat16", "float32"):
        model = AutoModel.from_pretrained(MODEL, dtype=precision).eval()
        for batch in (1, 8):
            started = time.process_time()
            vectors = embed(archive, processor, model, batch)
            seconds[precision] = min(seconds.get(precision, np.inf), time.process_time() - started)
    print(json.dumps({"seconds": seconds, "vectors": vectors.tolist()}))
