"""What the command line makes of a library: type stubs and wheels."""
