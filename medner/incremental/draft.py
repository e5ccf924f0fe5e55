"""Plans a run with the entries that it touches, and leaves them on disk until the commit.

So they are in memory only for a moment, and no forked worker inherits them.
"""

from dataclasses import dataclass

from medner.incremental.files import register_files, untouched_files
from medner.incremental.index import Index
from medner.incremental.keys import adopt_key
from medner.incremental.listing import Listing
from medner.incremental.moves import find_moves
from medner.incremental.plan import Plan, make_plan
from medner.incremental.pruning import gone_test
from medner.incremental.scan import Scan
from medner.incremental.state import Bookmark, State
from medner.incremental.touched import times_of_grown, touched_entries, with_skipped
from medner.job import Job
from medner.tables.folder import Folder


@dataclass(frozen=True, kw_only=True)
class Draft:
    """The next state, but for where the workers are going to put the rows."""

    plan: Plan
    before: Index
    """The committed entries that the run touches."""
    after: Index
    """What takes their place. The stale ones are the work to do."""
    resting: Index
    """The other committed entries."""
    times: dict[int, float]
    """Of the files that have grown while their entries rest."""
    bookmarks: dict[str, Bookmark]


def make_draft(
    job: Job,
    state: State,
    listing: Listing,
    scan: Scan,
    *,
    folder: Folder,
    scratch: str,
    recipe: int,
    is_outdated: bool,
    new_key: str | None,
) -> Draft:
    """`is_outdated` says that all rows have to be made again."""
    moves = find_moves(state, listing, scan.entries, folder.storage.exists)
    files = register_files(state.files, scan, moves, recipe)
    touched = state.index
    if not (is_outdated or new_key):
        is_gone = gone_test(files, listing) if job.prunes else None
        touched = touched_entries(state.index, scan, files, is_gone)
    known, resting = touched.load(), state.index - touched
    known["stale"] |= is_outdated
    if new_key:
        adopt_key(known, folder, new_key)
    scan = with_skipped(scan, known, files)
    plan, entries = make_plan(
        job,
        known,
        listing,
        scan,
        files=files,
        untouched=untouched_files(state.files, files, scan),
        with_other_options=[file.id for file in state.files.values() if file.recipe != recipe],
        moves=moves,
        resting=resting.totals("file"),
    )
    unread = plan.files.keys() - scan.files.keys()
    return Draft(
        plan=plan,
        before=Index.write(folder.storage, f"{scratch}/before.entries", [known]),
        after=Index.write(folder.storage, f"{scratch}/after.entries", [entries]),
        resting=resting,
        times=times_of_grown(scan, files),
        bookmarks={s: mark for s, mark in state.bookmarks.items() if s in unread} | scan.bookmarks,
    )
