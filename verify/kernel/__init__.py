"""The proof kernel. With the vocabulary and facts.toml it is all that the verdict `proved` trusts."""
