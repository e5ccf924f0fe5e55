"""What --prune may remove."""

from collections import Counter
from collections.abc import Callable

from medner.arrays import Mask
from medner.errors import UsageError
from medner.incremental.entries import Entries
from medner.incremental.hashes import Lookup, is_in
from medner.incremental.listing import Listing
from medner.incremental.state import SourceFile

_ALWAYS_A_SMALL_NUMBER = 10


def gone_test(files: dict[str, SourceFile], listing: Listing) -> Callable[[Entries], Mask]:
    """Tells which documents the inputs certainly no longer hold."""
    deleted = Lookup(
        [f.id for s, f in files.items() if s not in listing.files and listing.covers(s)]
    )
    whole = Lookup([files[source].id for source in listing.files if files[source].recipe])
    return lambda e: deleted.has(e["file"]) | (whole.has(e["file"]) & ~e["present"])


def refuse_large_prune(
    pruned: int,
    known: Entries,
    resting: Counter[int],
    files: dict[str, SourceFile],
    listing: Listing,
) -> None:
    """A quarter may go. So may one document, and a few if they are less than half."""
    covered = [file.id for source, file in files.items() if listing.covers(source)]
    total = int(is_in(known["file"], covered).sum()) + sum(resting[file] for file in covered)
    if pruned > max(total // 4, 1, min(_ALWAYS_A_SMALL_NUMBER, (total - 1) // 2)):
        raise UsageError(
            f"--prune would remove {pruned} of the {total} documents under these inputs, so the "
            "tables were left as they are. Check that the whole archive is mounted. If it is, "
            "use --force-prune."
        )
