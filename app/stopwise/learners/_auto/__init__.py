"""The parts of the default learner."""
