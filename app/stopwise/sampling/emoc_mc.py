"""Plain EMOC: L1 loss and Monte-Carlo probabilities, without density or the rejection model."""

from stopwise.sampling.emoc import Emoc


class PlainEmoc(Emoc):
    models_refusals = False
    weighs_density = False


METHOD = PlainEmoc
