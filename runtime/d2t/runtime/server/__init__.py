"""The HTTP server and its playground. It needs the `server` extra."""
