"""Stop rules, one to a module. Names that start with an underscore are shared parts."""
