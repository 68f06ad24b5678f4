"""The memory's size, health and activity, its conflicts, its tidy plan, and its backup."""

import json
from collections.abc import Sequence

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.status import activity
from memfabric.sync import report as sync
from memfabric.topics import conflicts
from memfabric.topics.tidying import TidyStep
from memfabric.view.view import View
from memfabric.web.console import connections, timeline
from memfabric.web.console.organizing import Job
from memfabric.web.console.page_request import PageRequest, done, redirect
from memfabric.web.console.rendering.places import file_url, folder_url, url
from memfabric.web.download import Zip

_DAYS = 90


def status(request: PageRequest) -> Response:
    status = request.memory.status()
    return request.show(
        "status",
        status=status,
        days=activity(request.memory.view, days=_DAYS),
        done=timeline.just_done(request),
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


def backup(request: PageRequest, left_out: Sequence[str] = ()) -> Response:
    server = request.authenticator.url(request.http)
    words = ("export", "backup.zip", "--url", server)
    command = " ".join(("memfabric", *words)) if server.startswith("https:") else connections.command(*words)
    return request.show("backup", status=request.memory.status(), command=command, left_out=left_out)


def download(request: PageRequest) -> Response:
    """A browser shows nothing beside a download, so what the zip lacks is said first."""
    made = Zip(request.memory)
    if made.left_out and not request.text("anyway"):
        made.file.close()
        return backup(request, made.left_out)
    return made.sent(request.http)


def _step_url(step: TidyStep) -> str:
    """Return where the owner takes a step: its preview or, if it takes a choice, the page for that."""
    if not step.needs_judgement:
        return url("/tidy", step=_id(step))
    return file_url(step.files[0], "move" if step.kind == "split" else "memory")


def _id(step: TidyStep) -> str:
    return digest(json.dumps(dict(step.arguments)))[:16]


def list_conflicts(request: PageRequest) -> Response:
    found = conflicts.open_conflicts(request.memory.view)
    return request.show("conflicts", conflicts=found, done=timeline.just_done(request))


def settle_conflict(request: PageRequest) -> Response:
    keep = request.number("keep") if request.text("keep") else None
    result = conflicts.settle(
        request.memory.view, request.text("name"), request.text("key"), keep, version=request.text("version")
    )
    return done(request.back("/conflicts"), result.change)
