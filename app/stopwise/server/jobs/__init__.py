"""The work of workers, as plain functions that do not know who calls them."""
