"""The seeded order that breaks ties between equal gains, the same in every engine."""

import numpy as np

from labelcover.graph.jit import kernel


def salt_of(seed: int) -> int:
    return int(np.random.SeedSequence(seed).generate_state(1)[0])


@kernel
def priority(v: int, salt: int) -> np.int64:
    """A 32-bit hash. Each step can be undone, so no two nodes share a priority."""
    x = (np.int64(v) ^ salt) * 0x2C1B3C6D & 0xFFFFFFFF
    x = (x ^ x >> 15) * 0x297A2D39 & 0xFFFFFFFF
    return x ^ x >> 15


@kernel
def heap_key(gain: int, v: int, salt: int) -> np.int64:
    """Smallest for the largest gain, and among equals for the highest priority."""
    return -(np.int64(gain) << 32 | priority(v, salt))


@kernel
def heap_keys(gains: np.ndarray, nodes: np.ndarray, salt: int) -> np.ndarray:
    keys = np.empty(len(nodes), np.int64)
    for place in range(len(nodes)):
        keys[place] = heap_key(gains[place], nodes[place], salt)
    return keys
