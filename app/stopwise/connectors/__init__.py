"""Bridges to other labelling tools. They use only the client."""
