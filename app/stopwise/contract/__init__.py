"""The shapes of the HTTP interface, shared by the API, the client and the core."""
