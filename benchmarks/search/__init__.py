"""Searches for a rare class, beside ASReview and on other kinds of data."""
