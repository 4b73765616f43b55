"""Pick which item to label next, and stop when labels no longer pay."""
