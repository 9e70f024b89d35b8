"""Facts about a claim's figures: where each is stated, what else its label fits, and how it can be recomputed."""
