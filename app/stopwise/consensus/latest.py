"""What the simulator still passes to a queue's state, which now decides labels by itself."""

latest = None
