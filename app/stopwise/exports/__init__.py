"""The files that users leave with: the labelled data set, and the model."""
