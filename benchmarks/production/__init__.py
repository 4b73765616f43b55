"""The service under load and under faults, on servers of its own on loopback."""
