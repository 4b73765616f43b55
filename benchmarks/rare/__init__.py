"""What the defaults cost where a class is rare."""
