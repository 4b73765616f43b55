"""The service: its API, stores, jobs and pages."""
