"""The stopping experiments of the thesis, and the reference costs."""
