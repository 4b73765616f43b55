"""A queue's log and state: events, answers, leases, commands and dispatch. No ML, clock or I/O."""
