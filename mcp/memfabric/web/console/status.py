"""The memory's size, health and activity, its tidy plan, and its backup."""

import json
from collections.abc import Sequence

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.sync import replies as sync
from memfabric.topics.tidying import TidyStep
from memfabric.web.console import connecting, timeline
from memfabric.web.console.organizing import Job
from memfabric.web.console.page_request import PageRequest, done, redirect
from memfabric.web.console.rendering import diffs, previews
from memfabric.web.console.rendering.urls import file_url, folder_url, url
from memfabric.web.download import Zip

_DAYS = 90


def status(request: PageRequest) -> Response:
    status = request.memory.status()
    return request.show(
        "status",
        status=status,
        days=request.memory.activity(days=_DAYS),
        done=timeline.just_done(request),
        step_url=_step_url,
        ignored=request.memory.held_back_folders(),
        sync_lines=sync.status_lines(status.sync) if status.sync else (),
    )


def let_in(request: PageRequest) -> Response:
    request.memory.include_folders(request.text("folder"))
    return redirect(folder_url(request.text("folder")))


def tidy(request: PageRequest) -> Response:
    """Preview a step of the plan or, for a form, carry it out."""
    step = next((each for each in request.memory.status().tidy_plan if _id(each) == request.text("step")), None)
    if not step or step.needs_judgement:
        return redirect(url("/status", gone="yes"))
    arguments = step.arguments
    operations = arguments.get("operations", ())
    job = Job("Do this step", "Tidy this?", operations, "/status", step.reason)
    if job.operations:
        return job.carry_out(request, then="/status") if request.form else job.preview(request)
    name, old, new = arguments["filename"], arguments["old_text"], arguments["content"]
    if request.form:
        return done("/status", request.memory.update(name, new, old_text=old).change)
    files = [previews.Preview(diffs.lines(old, new), name=name)]
    return request.show("preview", **vars(job), versions="", warnings=(), files=files, more_files=0)


def backup(request: PageRequest, left_out: Sequence[str] = ()) -> Response:
    server = request.authenticator.url(request.http)
    words = ("export", "backup.zip", "--url", server)
    command = " ".join(("memfabric", *words)) if server.startswith("https:") else connecting.command(*words)
    return request.show("backup", status=request.memory.status(), command=command, left_out=left_out)


def download(request: PageRequest) -> Response:
    """A browser shows nothing beside a download, so what the zip lacks is said first."""
    made = Zip(request.memory)
    if made.left_out and not request.text("anyway"):
        made.file.close()
        return backup(request, made.left_out)
    return made.sent(request.http)


def _step_url(step: TidyStep) -> str:
    """A step that takes a choice leads to the form for it."""
    if not step.needs_judgement:
        return url("/tidy", step=_id(step))
    forms = {
        "split": file_url(step.files[0], "move"),
        "vague-name": file_url(step.files[0], "organize", do="rename"),
        "merge": file_url(step.files[-1], "organize", do="merge", into=step.files[0]),
    }
    return forms.get(step.kind) or file_url(step.files[0])


def _id(step: TidyStep) -> str:
    return digest(json.dumps(dict(step.arguments)))[:16]
