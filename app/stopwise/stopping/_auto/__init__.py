"""The parts of the default stop rule."""
