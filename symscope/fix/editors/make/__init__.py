"""The parts of the Makefile editor."""
