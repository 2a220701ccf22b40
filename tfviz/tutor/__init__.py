"""Reads, plays and checks lessons."""
