"""The addresses of the page. An analysis is its address: a data set's key, and the choices."""

import io
import re
import secrets
import time
from concurrent.futures import CancelledError
from dataclasses import replace
from urllib.parse import urlencode

from flask import Flask, abort, redirect, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from fastroc._app.report.interactive import plotly_script
from fastroc._app.report.labels import in_words
from fastroc._app.report.parts import SCREEN_DPI, Part, Picture, media_type, render

from .analyses import Results, analyse, plan_study
from .choices import class_field, read_reading
from .form import Form
from .guards import add_headers, refuse_strangers
from .jobs import Job, Jobs
from .preview import preview
from .store import Upload, Uploads, example

_EXAMPLE = {
    "outcome": "diagnosis",
    class_field("diagnosis", "M"): "case",
    class_field("diagnosis", "B"): "control",
}
_POLL_SECONDS = 0.5


def create_app(max_upload_mb: int) -> Flask:
    app, max_bytes = Flask("fastroc._app"), max_upload_mb * 2**20
    app.config["MAX_CONTENT_LENGTH"] = max_bytes
    app.before_request(refuse_strangers)
    app.after_request(add_headers)
    uploads, jobs, script = Uploads(max_bytes), Jobs(), plotly_script()
    too_large = f"The upload is larger than the limit of {max_upload_mb:,} MB."
    limits = {"max_upload_mb": max_upload_mb, "max_bytes": max_bytes, "too_large": too_large}

    @app.get("/")
    def start(error: str = "") -> str:
        return render("start.html", error=error, **limits)

    @app.get("/plotly.js")
    def plotly() -> ResponseReturnValue:
        return send_file(script, "text/javascript")

    @app.post("/upload")
    def upload() -> ResponseReturnValue:
        data, samples = request.files.get("data"), request.files.get("samples")
        if not data:
            raise ValueError("choose a file to upload")
        key = uploads.add(
            Upload(str(data.filename), data.read(), samples.read() if samples else None)
        )
        return redirect(f"/data/{key}", 303)

    @app.post("/example")
    def load_example() -> ResponseReturnValue:
        return redirect(f"/data/{uploads.add(example())}?{urlencode(_EXAMPLE)}", 303)

    @app.post("/data/<key>/samples")
    def add_samples(key: str) -> ResponseReturnValue:
        """The result is another data set, so that earlier addresses keep their meaning."""
        if not (samples := request.files.get("samples")):
            raise ValueError("choose a sample sheet to upload")
        return redirect(f"/data/{uploads.add(replace(uploads[key], samples=samples.read()))}", 303)

    @app.post("/kept")
    def kept() -> str:
        """Those of the data sets that this browser knows the keys of."""
        keys = [key for key in request.form.getlist("key") if key in uploads.kept]
        return render("kept.html", uploads={key: uploads[key] for key in keys})

    @app.post("/data/<key>/remove")
    def remove(key: str) -> ResponseReturnValue:
        jobs.cancel(key)
        uploads.remove(key)
        return redirect("/", 303)

    @app.get("/plan")
    def planning() -> str:
        return render("plan.html", form=Form(request.args))

    @app.get("/data/<key>")
    def choices(key: str) -> ResponseReturnValue:
        form = Form(request.args)
        if form.text("run") and not form.text("seed"):
            seeded = [each for each in form.choices if each[0] != "seed"] + [
                ("seed", str(secrets.randbelow(10**9)))
            ]
            return redirect(f"/data/{key}?{urlencode(seeded)}")
        shown = preview(uploads, key, form)
        return render(
            "data.html",
            key=key,
            upload=uploads[key],
            form=form,
            shown=shown,
            class_field=class_field,
            **limits,
        )

    def job_of(key: str) -> Job:
        form = Form(request.args)
        if not key:
            return jobs.get(key, form.choices, lambda _: plan_study(form))
        upload = uploads[key]
        return jobs.get(
            key,
            form.choices,
            lambda progress: analyse(
                form, upload, uploads.dataset(key, read_reading(form)), progress
            ),
        )

    @app.get("/plan/results")
    @app.get("/data/<key>/results")
    def results(key: str = "") -> ResponseReturnValue:
        if not (job := job_of(key)).wait(_POLL_SECONDS):
            return {"share": job.share, "seconds": round(time.monotonic() - job.started)}, 202
        found: Results = job.future.result()
        places = {id(part): at for at, (_, part) in enumerate(found.parts)}
        query = urlencode(Form(request.args).choices)

        def link(part: Part, extension: str) -> str:
            return f"{request.path}/{places[id(part)]}.{extension}?{query}"

        return render("results.html", results=found, link=link)

    @app.post("/data/<key>/cancel")
    def cancel(key: str) -> str:
        jobs.cancel(key, Form(request.args).choices)
        return ""

    @app.get("/plan/results/<int:index>.<extension>")
    @app.get("/data/<key>/results/<int:index>.<extension>")
    def download(index: int, extension: str, key: str = "") -> ResponseReturnValue:
        job = job_of(key)
        while not job.wait(_POLL_SECONDS):
            pass
        if index >= len(parts := job.future.result().parts):
            abort(404)
        section, part = parts[index]
        if extension == "screen" and isinstance(part, Picture):
            return send_file(io.BytesIO(part.to_bytes("png", SCREEN_DPI)), "image/png")
        if extension not in part.formats:
            abort(404)
        name = re.sub(
            r"\W+", "-", " ".join(dict.fromkeys([section.title[:80], part.caption])).lower()
        )
        return send_file(
            io.BytesIO(part.to_bytes(extension)), media_type(extension), True, f"{name}.{extension}"
        )

    @app.errorhandler(Exception)
    def explain(error: Exception) -> tuple[str, int]:
        if isinstance(error, RequestEntityTooLarge):
            message, status = too_large, 413
        elif isinstance(error, HTTPException):
            message, status = str(error.description), error.code or 500
        elif isinstance(error, ValueError | TypeError):
            message, status = in_words(error), 400
        elif isinstance(error, CancelledError):
            message, status = "The analysis was cancelled. Press Run to start it again.", 409
        else:
            app.logger.error("The request failed", exc_info=error)
            message, status = f"Something went wrong: {error!r}", 500
        return render("error.html", error=message) if request.endpoint == "results" else start(
            message
        ), status

    return app
