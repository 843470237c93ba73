"""Records and a template of loose phrases in, fluent texts out."""
