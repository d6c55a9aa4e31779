"""What a user has decided, kept by content so that it outlasts sorting, new rows and next month's file."""

from annotator.review.collection import Decisions, Fitted
from annotator.review.format_1 import as_constraints, as_json
from annotator.review.storage import read_decisions, save_decisions, to_json

__all__ = [
    "Decisions",
    "Fitted",
    "as_constraints",
    "as_json",
    "read_decisions",
    "save_decisions",
    "to_json",
]
