"""RDF dumps, and the index on disk that is built from them."""
