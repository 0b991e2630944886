"""The conformance kit of `oracle vectors`. `README.md` and `programs/` go into it."""
