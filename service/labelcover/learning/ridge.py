"""Kernel ridge regression, which tells in closed form what each label would score if it were left out.

With K the kernel between the labelled nodes, G = (K + noise I)^-1 and A = G Y, a node scores k(x, .) A.
Left out, label i would score Y[i] - A[i] / G[i, i] (Rasmussen and Williams 2006, equation 5.12).
"""

import numpy as np
from scipy.linalg import lapack

CONCENTRATION = 1.2
"""Between unit rows the kernel is von Mises and Fisher's: exp(CONCENTRATION * (cosine - 1))."""
NOISE = 0.05
"""The usual variance of a label that the views do not explain."""
NOISES = NOISE * 6.0 ** np.arange(3)
"""Those that the labels choose between."""
SCALE = 6
"""What usually turns scores into logits."""


def half_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Half the squared distance between each of `rows` and each of `columns`."""
    values = rows @ -columns.T
    values += np.einsum("ij,ij->i", rows, rows)[:, None] / 2
    values += np.einsum("ij,ij->i", columns, columns) / 2
    return values


def kernel(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    values = half_distances(rows, columns)
    values *= -CONCENTRATION
    return np.exp(values, out=values)


class Ridge:
    """(gram + noise I)^-1, as the inverse of its Cholesky factor. Each row may have its own noise."""

    def __init__(self, gram: np.ndarray, noise: float | np.ndarray) -> None:
        self.root = np.array(gram.T, order="F")
        if not len(gram):
            return
        self.root[np.diag_indices(len(gram))] += noise
        factorise, invert = lapack.get_lapack_funcs(["potrf", "trtri"], [self.root])
        self.root, failed = factorise(self.root, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("A Gram matrix is not positive definite.")
        self.root = invert(self.root, lower=True, overwrite_c=True)[0]

    def solve(self, targets: np.ndarray) -> np.ndarray:
        return self.root.T @ (self.root @ targets)

    def left_out(self, targets: np.ndarray) -> np.ndarray:
        """Give what each label would score without itself."""
        return targets - self.solve(targets) / np.einsum("ij,ij->j", self.root, self.root)[:, None]
