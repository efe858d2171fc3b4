"""Takes runs in, by ping, poll or wrapped command, and judges them."""
