"""Gathers the distinct joins of a catalogue, to be read once and pinned."""
