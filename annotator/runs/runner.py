"""The start of a run: all that can be done before the engine is imported."""

from typing import TYPE_CHECKING

from annotator.errors import AnnotatorError
from annotator.runs.cluster import dask_workers
from annotator.runs.job import Job
from annotator.runs.planning import may_crash, most_workers, plan, weigh
from annotator.runs.workers import cores, local_workers
from annotator.tables.find import Source, find_tables

if TYPE_CHECKING:
    from annotator.runs.finished import Run


def run_job(job: Job) -> "Run":
    """Annotate what is not yet done. A bad table is one of the run's `problems`; other faults are raised."""
    if not job.sources or "" in (*job.sources, job.out):  # as from a shell variable that is not set
        raise AnnotatorError("both the tables and --out must be named; write . for the working folder")
    if job.jobs is not None and job.jobs < 1:
        raise AnnotatorError(f"--jobs must be at least 1, not {job.jobs}")
    sources = [  # old archives hold file names that are not UTF-8, and a table's name must be text
        Source(source.name.encode(errors="backslashreplace").decode(), source.location)
        for source in find_tables(job.sources)
    ]
    weights = [weigh(source) for source in sources]
    batches = plan(weights, singly=job.graph.is_remote)
    count = min(job.jobs or cores(), most_workers(weights, len(batches)))
    feared = len(sources) > 1 and any(map(may_crash, sources, weights))
    with (
        dask_workers(job.scheduler)
        if job.scheduler
        else local_workers(count, crashes_feared=feared) as workers
    ):
        from annotator.runs.execution import carry_out  # imports the engine, while the workers do so too

        return carry_out(
            job, sources, [{sources[at].name: weights[at] for at in b} for b in batches], workers
        )
