"""Mends an answer that did not pass, from its request and its result alone."""
