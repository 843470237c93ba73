"""Runs a template over a file: jobs, workers, Ray and resuming."""
