"""Rules for the conditions, scopes, limits and hedges that a source attaches."""
