"""The memory's size, health and activity, its conflicts, and its tidy plan."""

import json

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.status import activity
from memfabric.sync import report as sync
from memfabric.topics import conflicts
from memfabric.topics.tidying import TidyStep
from memfabric.view.view import View
from memfabric.web.console.organizing import Job
from memfabric.web.console.page_request import PageRequest, done, redirect
from memfabric.web.places import file_url, folder_url, url

_DAYS = 90


def status(request: PageRequest) -> Response:
    status = request.memory.status()
    return request.show(
        "status",
        status=status,
        days=activity(request.memory.view, days=_DAYS),
        problem_files=_problem_files(request.memory.view),
        step_url=_step_url,
        conflicts=conflicts.open_conflicts(request.memory.view),
        ignored=request.memory.view.folders.held_back(),
        sync_lines=sync.status_lines(status.sync) if status.sync else (),
    )


def _problem_files(view: View) -> dict[str, str]:
    """Return the name of the file that each problem is about, for those that are about one."""
    found = view.survey(lambda catalog: catalog.problems_by_path(view.today()))
    return {problem: view.files.name_of(path) for path, problem in found}


def let_in(request: PageRequest) -> Response:
    request.memory.view.folders.include(request.text("folder"))
    return redirect(folder_url(request.text("folder")))


def tidy(request: PageRequest) -> Response:
    """Preview a step of the plan or, for a form, carry it out."""
    step = next((each for each in request.memory.status().tidy_plan if _id(each) == request.text("step")), None)
    if not step or step.needs_judgement:
        return redirect(url("/status", gone="yes"))
    job = Job("Do this step", "Tidy this?", step.arguments["operations"], "/status", step.reason)
    return job.carry_out(request, then="/status") if request.form else job.preview(request)


def _step_url(step: TidyStep) -> str:
    """Return where the owner takes a step: its preview or, if it takes a choice, the page for that."""
    if not step.needs_judgement:
        return url("/tidy", step=_id(step))
    return file_url(step.files[0], "move" if step.kind == "split" else "memory")


def _id(step: TidyStep) -> str:
    return digest(json.dumps(dict(step.arguments)))[:16]


def list_conflicts(request: PageRequest) -> Response:
    found = conflicts.open_conflicts(request.memory.view)
    return request.show("conflicts", conflicts=found)


def settle_conflict(request: PageRequest) -> Response:
    keep = request.number("keep") if request.text("keep") else None
    result = conflicts.settle(
        request.memory.view, request.text("name"), request.text("key"), keep, version=request.text("version")
    )
    return done(request.back("/conflicts"), result.change)
