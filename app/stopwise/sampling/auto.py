"""The default sampling."""

from stopwise.sampling.mixed import Mixed

METHOD = Mixed
