"""Training and evaluation of the stitch model."""
