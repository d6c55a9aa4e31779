"""`annotator serve`: the review page, the JSON API and the Reconciliation API."""
