"""Replays labelled data with junk mixed in and classes hidden, as in Käding et al. 2015."""
