"""The Python client. It uses only the public HTTP interface, and imports no numerical library."""

from stopwise.client.queue import Queue, Turn
from stopwise.client.service import Client

__all__ = ["Client", "Queue", "Turn"]
