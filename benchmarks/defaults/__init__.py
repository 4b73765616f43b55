"""What the default learner, sampling and stop cost, and the script that fits the stop."""
