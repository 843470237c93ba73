"""Carries a whole file of records to texts that can be signed off."""
