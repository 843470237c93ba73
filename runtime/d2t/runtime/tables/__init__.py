"""Tables: typed columns, and the rows that are not data. No English and no model."""
