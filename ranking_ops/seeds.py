"""Seeds drawn from names, so that no result depends on the order of columns or steps."""

from zlib import crc32


def seed_for(seed: int, name: str) -> int:
    """A 31-bit seed, which every library accepts."""
    return crc32(f"{seed}:{name}".encode()) >> 1
