"""Benchmarks of image features and LPBoost."""
