"""The default stop rule."""

from stopwise.stopping.obsv import Obsv

METHOD = Obsv
