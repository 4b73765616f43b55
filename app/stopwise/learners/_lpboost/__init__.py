"""The parts of LPBoost that its variants share."""
