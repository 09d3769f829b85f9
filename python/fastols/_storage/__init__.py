"""Plain state in, plain state out. See docs/file-format.md."""
