"""Boosted trees: grown by LightGBM, then stored and run as complete binary trees in arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from tasks.base.arrays import Array, Flags, Floats, all_within, require
from tasks.base.lexicon import Lexicon
from tasks.io.arrays import load_array, save_arrays
from tasks.kernels.best import fill_ordered_bits, ordered_bits
from tasks.kernels.compiled import kernel

Evidence = Mapping[str, Array]
"""Named figures, each with a value for every candidate: what the trees learn from."""

_ABSENT = -1e9
_BLOCK = 64


@kernel
def sum_leaves(table: Floats, starts: Array, limits: Array, leaves: Floats, depth: int) -> Floats:
    """``table`` is evidence × candidates. The rest are trees × nodes, and node 1 is the root.

    ``starts`` is ``_BLOCK`` times the evidence that a node tests, and ``limits`` are ordered bits.
    Every path is as long as every other, so eight candidates descend together with no branch.
    """
    count, inner = table.shape[1], np.uint64(leaves.shape[1])
    sums, block = np.zeros(count + _BLOCK, np.float32), np.zeros(len(table) * _BLOCK, np.int32)

    def child(tree: int, node: Any, at: int) -> Any:
        above = block[np.uint64(at) + starts[tree, node]] > limits[tree, node]
        return node + node + np.uint64(above)

    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        for figure in range(len(table)):
            for at in range(size):
                value = table[figure, np.uint64(start + at)]
                block[np.uint64(figure * _BLOCK + at)] = ordered_bits(value)
        for tree in range(len(leaves)):
            for at in range(0, size, 8):
                a = b = c = d = e = f = g = h = np.uint64(1)
                for _ in range(depth):
                    a, b = child(tree, a, at), child(tree, b, at + 1)
                    c, d = child(tree, c, at + 2), child(tree, d, at + 3)
                    e, f = child(tree, e, at + 4), child(tree, f, at + 5)
                    g, h = child(tree, g, at + 6), child(tree, h, at + 7)
                for place, leaf in enumerate((a, b, c, d, e, f, g, h)):
                    sums[np.uint64(start + at + place)] += leaves[tree, leaf - inner]
    return sums[:count]


def table_of(evidence: Evidence, names: Sequence[str]) -> Floats:
    """Evidence × candidates. What is absent, NaN, becomes less than any value."""
    table = np.array([evidence[name] for name in names], np.float32)
    return np.fmax(table, _ABSENT, out=table)


@dataclass(frozen=True)
class Trees:
    names: Lexicon
    tested: Array
    limits: Floats
    leaves: Floats

    @classmethod
    def grow(
        cls,
        evidence: Evidence,
        right: Flags,
        trees: int,
        depth: int,
        rate: float,
        seed: int,
        start: Floats | None = None,
    ) -> Self:
        """The trees' sum, added to ``start``, is the log-odds that a candidate is right."""
        import lightgbm

        names = Lexicon(evidence)
        options = {
            "objective": "binary",
            "learning_rate": rate,
            "max_depth": depth,
            "num_leaves": 2**depth,
            "min_data_in_leaf": 30,
            "min_sum_hessian_in_leaf": 2,
            "lambda_l2": 20,
            "feature_fraction": 0.4,
            "max_bin": 63,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "seed": seed,
            "verbosity": -1,
        }
        data = lightgbm.Dataset(table_of(evidence, names.entries).T, right, init_score=start)
        grown = lightgbm.train(options, data, trees).dump_model()["tree_info"] if len(right) else []
        shape = len(grown), 2**depth
        made = cls(names, np.zeros(shape, np.uint32), *np.zeros((2, *shape), np.float32))
        for tree, described in enumerate(grown):
            made._lay_out(tree, 1, described["tree_structure"])
        return made

    def _lay_out(self, tree: int, node: int, described: dict[str, Any]) -> None:
        if node >= self.leaves.shape[1]:
            self.leaves[tree, node - self.leaves.shape[1]] = described["leaf_value"]
            return
        if "split_feature" in described:
            limit = np.float32(described["threshold"])
            # Rounded down, it divides float32 values exactly as LightGBM's double does.
            rounded_up = float(limit) > described["threshold"]
            self.limits[tree, node] = np.nextafter(limit, -np.inf) if rounded_up else limit
            self.tested[tree, node] = described["split_feature"]
        for side, child in enumerate(("left_child", "right_child")):
            self._lay_out(tree, 2 * node + side, described.get(child, described))

    @cached_property
    def _used(self) -> tuple[list[str], Array, Array]:
        """The evidence that some node tests, and the nodes as ``sum_leaves`` takes them."""
        used = np.union1d(self.tested, [0])
        starts = np.searchsorted(used, self.tested).astype(np.uint32) * _BLOCK
        limits = np.empty(self.limits.shape, np.int32)
        fill_ordered_bits(self.limits.ravel(), limits.ravel())
        return self.names.take(used.tolist()), starts, limits

    def log_odds(self, evidence: Evidence) -> Floats:
        (names, starts, limits), depth = self._used, self.leaves.shape[1].bit_length() - 1
        return sum_leaves(table_of(evidence, names), starts, limits, self.leaves, depth)

    def save(self, folder: Path) -> None:
        save_arrays(folder, tested=self.tested, limits=self.limits, leaves=self.leaves)
        self.names.save(folder / "evidence.txt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        names = Lexicon.load(folder / "evidence.txt")
        tested, limits, leaves = (
            load_array(folder, name) for name in ("tested", "limits", "leaves")
        )
        require(
            tested.shape == limits.shape == leaves.shape
            and leaves.ndim == 2
            and leaves.shape[1].bit_count() == 1
            and all_within(tested, 0, len(names)),
            "its trees are out of range",
        )
        return cls(names, tested, limits, leaves)
