"""The per-token work of both decoding loops, in C++. Every op releases the GIL."""
