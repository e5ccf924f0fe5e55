"""Follows a whole archive to another path, so that a note edited on the way keeps its place."""

from bisect import bisect_left
from collections import Counter, defaultdict

import pyarrow as pa

from medner.incremental.database import Database
from medner.incremental.hashes import hash_of
from medner.incremental.state import Files

# The new files that hold records of a file that is no longer listed.
_COPIED = """
SELECT known.file, scanned.file, count(*) FROM scanned JOIN known USING (doc)
WHERE known.present AND known.file IN (SELECT file FROM files WHERE NOT listed)
    AND scanned.file IN (SELECT file FROM files WHERE NOT reread)
GROUP BY ALL
"""


def follow_moves(db: Database, known: Files, scanned: Files) -> None:
    """A folder has moved if at least half of the files that both paths have hold known records."""
    if not db.has("FROM scanned WHERE doc = n") or not db.has("FROM files WHERE NOT listed"):
        return
    records: Counter[tuple[str, str]] = Counter()
    copied = defaultdict(set)
    for old, new, count in db.rows(_COPIED):
        folders = _differing(known[old].source or "", scanned[new].source or "")
        records[folders] += count
        copied[folders].add(new)
    arrived = sorted(file.source or "" for number, file in scanned.items() if number not in known)
    moves: dict[int, int] = {}
    for (then, now), count in records.items():
        below = arrived[bisect_left(arrived, now) : bisect_left(arrived, now + "\U0010ffff")]
        pairs = {hash_of(then + source.removeprefix(now)): hash_of(source) for source in below}
        pairs = {old: new for old, new in pairs.items() if old in known}
        if count > 1 and 2 * len(copied[then, now]) >= len(pairs):
            moves |= pairs
    if moves:
        columns = {"file": list(moves), "home": list(moves.values())}
        db.add("moves", pa.table({name: pa.array(columns[name], pa.uint64()) for name in columns}))
        db.run("""
            UPDATE files SET home = moves.home, gone = true FROM moves
            WHERE files.file = moves.file AND NOT listed
        """)


def _differing(first: str, second: str) -> tuple[str, str]:
    """The two paths without the names with which both end."""
    a, b = first.split("/"), second.split("/")
    while a[-1] == b[-1] and min(len(a), len(b)) > 1:
        del a[-1], b[-1]
    return "/".join(a) + "/", "/".join(b) + "/"
