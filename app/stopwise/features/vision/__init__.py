"""Images to features: pretrained embeddings, or the regions and reference features of the thesis."""
