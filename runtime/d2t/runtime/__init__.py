"""Turns data into English that cannot misstate the data."""
