"""Descriptors of square patches of grey values."""

import numpy as np
from scipy import fft

from stopwise.features.vision.points import PATCH, Values


def homomorphic(patches: Values) -> Values:
    """Evens out the lighting: damps the logarithm's low frequencies and boosts its high ones."""
    frequency = np.hypot(fft.fftfreq(PATCH, 1 / PATCH)[:, None], fft.rfftfreq(PATCH, 1 / PATCH))
    gain = np.where(frequency < 2.1, 0.6, 2.0).astype(np.float32)
    # The offset keeps the noise of black areas from being amplified.
    filtered = np.exp(fft.irfft2(fft.rfft2(np.log(patches + 16)) * gain))
    return np.asarray(filtered * (128 / filtered.mean(axis=(1, 2), keepdims=True)), np.float32)


def grey_values(patches: Values) -> Values:
    rows = patches[:, ::2] + patches[:, 1::2]
    return np.reshape((rows[:, :, ::2] + rows[:, :, 1::2]) / 4, (len(patches), -1))


def basic_moments(patches: Values) -> Values:
    """Orders up to 2, of the intensity and of its square."""
    p, q = np.array([(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]).T
    return np.hstack([_moments((patches / 255) ** degree)[:, p, q] for degree in (1, 2)]).astype(np.float32)


def moment_invariants(patches: Values) -> Values:
    """Three affine invariants (Flusser and Suk 1993) of three weightings that ignore gain and offset."""
    low = patches.min(axis=(1, 2), keepdims=True)
    level = (patches - low + 1e-3) / (patches.max(axis=(1, 2), keepdims=True) - low + 2e-3)
    return np.hstack([_invariants(weights) for weights in (level, level**2, 1 - level)]).astype(np.float32)


def _moments(weights: Values) -> Values:
    """At [patch, p, q], the mean of x^p y^q times the weight, for x and y from -1 to 1."""
    powers = np.linspace(-1, 1, PATCH)[:, None] ** np.arange(4) / PATCH
    return np.asarray((powers.T @ weights @ powers).transpose(0, 2, 1))


def _invariants(weights: Values) -> Values:
    raw = _moments(weights)
    mass = raw[:, 0, 0]
    m = raw.transpose(1, 2, 0) / mass
    x, y = m[1, 0], m[0, 1]
    u20, u11, u02 = m[2, 0] - x * x, m[1, 1] - x * y, m[0, 2] - y * y
    u30 = m[3, 0] - 3 * x * u20 - x**3
    u03 = m[0, 3] - 3 * y * u02 - y**3
    u21 = m[2, 1] - 2 * x * u11 - y * u20 - x * x * y
    u12 = m[1, 2] - 2 * y * u11 - x * u02 - x * y * y
    a, b, c = u21 * u03 - u12**2, u30 * u03 - u21 * u12, u30 * u12 - u21**2
    values = np.column_stack([u20 * u02 - u11**2, b * b - 4 * a * c, u20 * a - u11 * b + u02 * c])
    # Roots bring each back to the scale of one moment, without which a few patches would dominate.
    roots = np.sign(values) * np.abs(values) ** [1 / 2, 1 / 4, 1 / 3]
    return np.asarray(roots / mass[:, None] ** [1, 3 / 2, 4 / 3])
