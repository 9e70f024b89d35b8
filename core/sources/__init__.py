"""Reads sources as passages, and indexes them."""
