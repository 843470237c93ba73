"""What a cell means (an amount, a date, yes or no, nothing), and how to write one."""
