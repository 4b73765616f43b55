"""What a queue is for."""
