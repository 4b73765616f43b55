"""The simulator beside its peers."""
