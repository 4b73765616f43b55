"""An active-learning loop for Label Studio's free edition, by polling."""
