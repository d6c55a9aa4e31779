"""What `fit_weights.py` needs: labelled tables, their families, and a trainer."""
