"""EMOC weighted by density, which learns nothing from a refusal."""

from stopwise.sampling.emoc import Emoc


class DensityEmoc(Emoc):
    models_refusals = False


METHOD = DensityEmoc
