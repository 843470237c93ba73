"""Drafts a first template from a file."""
