"""The proof kernel. Begin with theorems.py, which holds the rules of inference."""
