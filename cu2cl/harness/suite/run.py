"""Gets a result for every program of a plan: from an interrupted run, or by running it."""

from collections.abc import Callable
from dataclasses import dataclass

from cu2cl.defaults import default_jobs
from cu2cl.harness.suite.cluster import LOST, run_on_cluster
from cu2cl.harness.suite.desk import Job
from cu2cl.harness.suite.fingerprint import fingerprint
from cu2cl.harness.suite.journal import open_journal
from cu2cl.harness.suite.local import run_locally
from cu2cl.harness.suite.model import Outcome, Result, result_for
from cu2cl.harness.suite.plan import Plan


@dataclass(frozen=True)
class Where:
    """The machines that do the work."""

    jobs: int | None = None
    scheduler: str | None = None


def run_suite(
    plan: Plan,
    where: Where,
    fresh: bool,
    on_result: Callable[[Result], object],
    on_wait: Callable[[list[str]], object],
) -> list[Result]:
    """Returns the results in the plan's order. `on_result` gets each as soon as it is known."""
    results: dict[str, Result] = {}
    keys = {each.name: fingerprint(each) for each in plan.programs if not each.settings.skip}
    with open_journal([str(plan.source), *plan.selection.only, "", *plan.selection.exclude]) as log:
        if fresh:
            log.clear()

        def record(result: Result) -> None:
            if result.name in keys and not result.resumed and result.reason != LOST:
                log.keep(keys[result.name], result)
            results[result.name] = result
            on_result(result)

        for program in plan.programs:
            if program.settings.skip:
                record(result_for(program, Outcome.SKIPPED, program.settings.skip))
            elif kept := log.recall(keys[program.name]):
                record(kept)
        left = [program for program in plan.programs if program.name not in results]
        if where.scheduler is not None:
            jobs = [Job(program, 1) for program in left]
            run_on_cluster(where.scheduler, jobs, where.jobs, record, on_wait)
        else:
            at_once = where.jobs or default_jobs()
            jobs = [Job(program, max(at_once // len(left), 1)) for program in left]
            run_locally(jobs, at_once, record, on_wait)
        log.clear()
    return [results[program.name] for program in plan.programs]
