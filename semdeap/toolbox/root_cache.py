"""A codec with a least-recently-used cache of root indices."""

import numpy as np

from semdeap.engine.engine import Engine
from semdeap.trees.codec import Codec


class CachingCodec(Codec):
    """A `Codec` that encodes a recently used tree with one dictionary lookup.

    Garbage collection renumbers the roots, so it must go through `CachingCodec.collect_garbage`.
    """

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._roots: dict[bytes, int] = {}  # by packed symbols and constants, least recently used first

    def _get_root(self, symbols: bytes, constants: bytes) -> int:
        key = symbols + constants
        root = self._roots.pop(key, None)  # reinserted below, which marks it as the most recently used
        if root is None:
            root = super()._get_root(symbols, constants)
        self._roots[key] = root
        return root

    def _record_root(self, symbols: bytes, constants: bytes, root: int) -> None:
        self._roots.setdefault(symbols + constants, root)

    def collect_garbage(self, retained_count: int) -> None:
        """Free every program in the engine except the `retained_count` most recently used."""
        keys = list(self._roots)[-retained_count:]
        roots = np.fromiter(self._roots.values(), np.int32)[-retained_count:]
        self.engine.collect_garbage(roots)
        self._roots = dict(zip(keys, roots.tolist(), strict=True))
