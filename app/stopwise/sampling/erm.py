"""Expected risk minimisation (Roy and McCallum 2001): `eer` with no help against junk or hidden classes."""

from stopwise.sampling.eer import ExpectedErrorReduction


class ExpectedRiskMinimisation(ExpectedErrorReduction):
    is_guided = False


METHOD = ExpectedRiskMinimisation
