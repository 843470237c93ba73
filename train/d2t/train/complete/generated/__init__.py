"""Invented business tables, and true sentences about them in many phrasings."""
