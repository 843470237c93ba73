"""Completes a sentence from a table, citing the cells that it used."""
