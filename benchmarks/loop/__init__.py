"""The labelling loop beside its peers."""
