"""What the training pairs say about the products that two offers resemble."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from annotator.products.compare import Features, Profiles, overlap, unordered
from annotator.products.vectors import Floats, Integers, Sparse, components, nearest

_SHARES = {"title_grams": 0.5, "text": 0.3, "text_codes": 0.1, "title": 0.1}
_POOLED_VIEWS = ["pieces", "title_grams", "codes", "text", "text_codes"]
_NEIGHBOURS = 20


@dataclass(frozen=True)
class Neighbours:
    """For each of some offers, the most similar training offers."""

    offers: Integers
    similarity: Floats

    @classmethod
    def of(cls, profiles: Profiles, known: Profiles, weights: dict[str, Floats]) -> "Neighbours":
        queries, targets = (side.search_vectors(weights, _SHARES) for side in (profiles, known))
        return cls(*nearest(queries, targets, _NEIGHBOURS))

    def __getitem__(self, rows: Integers) -> "Neighbours":
        return Neighbours(self.offers[rows], self.similarity[rows])

    def without(self, hidden: NDArray[np.bool_]) -> "Neighbours":
        return Neighbours(self.offers, np.where(hidden, 0, self.similarity))


class ProductMemory:
    """The products implied by labelled pairs, each with the pooled terms of its offers."""

    def __init__(self, known: Profiles, pairs: Integers, members: Integers) -> None:
        """`pairs` has rows of left offer, right offer and label; only `members` lend their terms."""
        self.products = components(known.texts.height, *pairs[pairs[:, 2] == 1, :2].T)
        count = self.products.max() + 1
        ones = np.ones(len(members), np.float32)
        membership = sparse.csr_matrix((ones, (self.products[members], members)), (count, len(self.products)))
        self.sizes = membership.getnnz(axis=1)
        self.pooled = {
            name: (membership @ known.views[name]).sign().sorted_indices() for name in _POOLED_VIEWS
        }
        left, right = self.products[pairs[pairs[:, 2] == 0, :2].T]
        apart = sparse.csr_matrix((np.ones(len(left)), (left, right)), (count, count))
        self.apart: Sparse = apart + apart.T

    def recall(
        self,
        profiles: Profiles,
        weights: dict[str, Floats],
        rows: tuple[Integers, Integers],
        near: list[Neighbours],
    ) -> Features:
        """Features of pairs of `rows`, from the products of each side's neighbours."""
        products = [self.products[side.offers] for side in near]
        similarity = [side.similarity for side in near]
        closest = [
            np.take_along_axis(p, s.argmax(axis=1)[:, None], 1)
            for p, s in zip(products, similarity, strict=True)
        ]
        own = [side.max(axis=1) for side in similarity]
        rival = [np.where(products[i] != closest[i], similarity[i], 0).max(axis=1) for i in (0, 1)]
        across = [np.where(products[i] == closest[1 - i], similarity[i], 0).max(axis=1) for i in (0, 1)]
        same = products[0][:, :, None] == products[1][:, None, :]
        bridge = (same * similarity[0][:, :, None] * similarity[1][:, None, :]).max(axis=(1, 2))
        one, other = (side.ravel() for side in closest)
        features = {
            "same_product": (one == other) * np.minimum(*own),
            "bridge": bridge,
            "bridge_share": bridge / np.maximum(own[0] * own[1], 1e-6),
            "told_apart": np.asarray(self.apart[one, other]).ravel(),
            **unordered("known", *own),
            **unordered("lead", own[0] - rival[0], own[1] - rival[1]),
            **unordered("across", *across),
            **unordered("across_gap", own[0] - across[0], own[1] - across[1]),
            **unordered("across_lead", across[0] - rival[0], across[1] - rival[1]),
            **unordered("product_size", self.sizes[one], self.sizes[other]),
        }
        for name, pooled in self.pooled.items():
            view = profiles.views[name]
            features[f"pooled_{name}"] = overlap("", pooled[one], pooled[other], weights[name])["_cosine"]
            covered = [
                overlap("", view[offers], pooled[product], weights[name])["_covered_high"]
                for offers, product in zip(rows, (other, one), strict=True)
            ]
            features |= unordered(f"{name}_in_product", *covered)
        return features
