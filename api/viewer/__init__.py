"""The browsable API reference."""
