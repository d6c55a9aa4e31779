"""Where the manual finds `read_gold`, beside the scoring that it feeds."""

from annotator.semtab.gold import read_gold

__all__ = ["read_gold"]
