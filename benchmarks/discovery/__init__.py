"""Class discovery with unnameable items: the paper's comparisons, the defaults, and speed."""
