"""Sharing a matrix: exports, the dataset card, and uploads to the Hugging Face Hub."""
