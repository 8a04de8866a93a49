"""How `leastwise fit` fits all of a study's series: where the work is done, and how its progress is shown."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.groups.workers import cluster
from leastwise.study.batches.batch import Batch
from leastwise.study.cache import remember
from leastwise.study.model import Study
from leastwise.study.workers import working_with
from leastwise.terminal.progress import progress_line


@contextmanager
def watched_work(study: Study, flags: Namespace) -> Iterator[None]:
    """Fit series here, or on the cluster that the flags name, and show the progress."""
    if flags.cluster is not None and study.group is None:
        raise InputError("--cluster divides series among workers, and there are none. Give --group, or leave it out.")
    with (
        nullcontext() if flags.cluster is None else cluster(flags.cluster) as executor,
        progress_line("Fitting {:,} series") if study.group else nullcontext() as progress,
        working_with(executor, progress),
    ):
        yield


def fit_once(batch: Batch) -> Table:
    return remember(batch.key, batch.fit_series)
