"""Trains and evaluates the completion model."""
