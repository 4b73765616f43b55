"""What workers make of machines' answers: trust, a model that learns from them, and the pool's labels."""
