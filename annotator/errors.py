class AnnotatorError(Exception):
    """A fault that the user can mend. Its message is one line that names the file and the cause."""
