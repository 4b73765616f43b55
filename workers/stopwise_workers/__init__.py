"""Processes that run Stopwise's jobs."""
