"""Reads users' files of rows, in any format, one row at a time. The command and the batch upload share it."""
