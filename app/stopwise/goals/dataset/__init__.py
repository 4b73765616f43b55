"""Labelling a whole data set to a certified accuracy. Pure, like the core."""
