"""Rules for numbers, dates and hours."""
