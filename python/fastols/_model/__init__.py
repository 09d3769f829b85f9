"""The core's model, with the names that it does not know."""
