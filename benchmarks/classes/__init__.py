"""How often the figures by class hold."""
