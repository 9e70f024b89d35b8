"""Facts about a claim: its evidence, figures, qualifiers, code and links. No verdicts."""
