"""Columns to classes (CTA), and column pairs to properties (CPA)."""
