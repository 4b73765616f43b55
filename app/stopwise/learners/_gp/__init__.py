"""Parts of the Gaussian-process learner, which the samplers built on it share."""
