"""Replays labelled data through the same core that serves a queue."""
