"""The PyTorch models, their data and their metrics."""
