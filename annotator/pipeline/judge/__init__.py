"""A language model as a judge of what stays in doubt. `consulting.py` shows the order of its steps."""
