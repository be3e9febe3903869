"""A block of rows times a matrix, skipping zeros where that pays, and the kernel from that."""

from typing import NamedTuple

import numpy as np

from lib.svm.loops.arithmetic import cos_turns, expm1_minus, f32, summed
from lib.svm.loops.compiler import compiled, deferred, every

TILE = 2**17  # entries of the matrix that stay in the processor's cache while the rows go by


class Block(NamedTuple):
    """Rows in compressed sparse form, and also in ``dense`` form if BLAS would be quicker."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    norms: np.ndarray  # squared
    dense: np.ndarray  # has no rows when unused


@deferred
@compiled
def compress(dense: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts = np.zeros(len(dense) + 1, np.int64)
    columns, values = np.empty(dense.size + 1, np.uint32), np.empty(dense.size + 1, f32)
    end = np.uint64(0)
    for i in range(len(dense)):
        for d in range(dense.shape[1]):
            columns[end], values[end] = d, dense[i, d]
            end += np.uint64(dense[i, d] != 0)
        starts[i + 1] = end
    return starts, columns[:end], values[:end]


@compiled
def squared_norms(starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    norms = np.zeros(len(starts) - 1, f32)
    for i in range(len(norms)):
        row = values[starts[i] : starts[i + 1]]
        for p in every(len(row)):
            norms[i] += summed(row[p] * row[p])
    return norms


@compiled
def multiply(block: Block, first: int, matrix: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` with rows ``first``, ``first + 1``, ... of ``block @ matrix``."""
    if len(block.dense):
        np.dot(block.dense[first : first + len(out)], matrix, out)
    else:
        multiply_sparse(block, first, matrix, out)


@compiled
def multiply_sparse(block: Block, first: int, matrix: np.ndarray, out: np.ndarray) -> None:
    v, d = block.values, block.columns
    width = max(256, TILE // len(matrix) // 128 * 128)
    for tile in range(0, matrix.shape[1], width):
        # Unsigned indices spare a check for negative ones, which would stop vectorisation.
        low, high = np.uint64(tile), np.uint64(min(tile + width, matrix.shape[1]))
        for i in range(len(out)):
            start, end = block.starts[first + i], block.starts[first + i + 1]
            for j in range(low, high):
                out[i, j] = 0
            for p in range(start, end, 4):  # four at a time, to read and write ``out`` less often
                p1, p2, p3 = min(p + 1, end - 1), min(p + 2, end - 1), min(p + 3, end - 1)
                v0, v1, v2, v3 = (
                    v[p],
                    v[p1] * f32(p1 > p),
                    v[p2] * f32(p2 > p1),
                    v[p3] * f32(p3 > p2),
                )
                d0, d1, d2, d3 = d[p], d[p1], d[p2], d[p3]
                for j in range(low, high):
                    out[i, j] += (
                        v0 * matrix[d0, j]
                        + v1 * matrix[d1, j]
                        + v2 * matrix[d2, j]
                        + v3 * matrix[d3, j]
                    )


@compiled
def multiply_vector(block: Block, first: int, z: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` with entries ``first``, ``first + 1``, ... of ``block @ z``."""
    for i in range(len(out)):
        product = f32(0)
        for p in range(np.uint64(block.starts[first + i]), np.uint64(block.starts[first + i + 1])):
            product += block.values[p] * z[block.columns[p]]
        out[i] = product


@compiled
def products_to_cosines(products: np.ndarray, phases: np.ndarray, centre: np.ndarray) -> None:
    """In place: sqrt(2 / B) cos(x.w + b) - centre, with angles in whole turns."""
    height = f32(np.sqrt(2 / len(phases)))
    for i in range(len(products)):
        row = products[i]
        for j in every(len(row)):
            row[j] = height * cos_turns(row[j] + phases[j]) - centre[j]


@deferred
@compiled
def submatrix(K: np.ndarray, rows: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Fill ``part`` with these rows and columns of ``K``."""
    columns = rows.astype(np.uint32)
    for i in range(len(rows)):
        row = K[rows[i]]
        for k in every(len(rows)):
            part[i, k] = row[columns[k]]
    return part


@deferred
@compiled
def weighted_rows(K: np.ndarray, rows: np.ndarray, coef: np.ndarray, width: int) -> np.ndarray:
    """``coef @ K[rows, :width]``, summed in float64."""
    total, last = np.zeros(width), len(rows) - 1
    for p in range(0, len(rows), 2):  # two at a time, to read and write ``total`` less often
        first, second = K[rows[p]], K[rows[min(p + 1, last)]]
        a, b = coef[p], coef[min(p + 1, last)] * (p < last)
        for k in every(width):
            total[k] += a * first[k] + b * second[k]
    return total


@deferred
@compiled
def products_to_kernel(
    products: np.ndarray, row_norms: np.ndarray, norms: np.ndarray, gamma: np.float32, less: int
) -> None:
    """In place: exp(-gamma |x - y|^2) - less, with |x - y|^2 = |x|^2 + |y|^2 - 2 x.y."""
    for i in range(len(products)):
        row, norm = products[i], row_norms[i]
        for k in every(len(row)):
            distance = np.maximum(norm + norms[k] - f32(2) * row[k], f32(0))
            row[k] = expm1_minus(gamma * distance) + f32(1 - less)


@deferred
@compiled
def add_kernel_sums(
    products: np.ndarray,
    row_norms: np.ndarray,
    norms: np.ndarray,
    gamma: np.float32,
    coef: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add ``(exp(-gamma |x - y|^2) - 1) @ coef`` to ``sums``, without storing the kernel."""
    for i in range(len(products)):
        row, norm, total = products[i], row_norms[i], f32(0)
        for k in every(len(row)):
            distance = np.maximum(norm + norms[k] - f32(2) * row[k], f32(0))
            total += summed(coef[k] * expm1_minus(gamma * distance))
        sums[i] += total
