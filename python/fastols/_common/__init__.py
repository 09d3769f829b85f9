"""What every layer uses: messages, errors, printing and writing files."""
