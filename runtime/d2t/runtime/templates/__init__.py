"""Templates: from TOML and a record to phrases, with no model."""
