"""Facts that both tiers and the proofs share: word encoding, layouts and deopt metadata."""
