"""Pure logic, with no clock, I/O or global randomness: fold the log, plan, assess, and decide."""
