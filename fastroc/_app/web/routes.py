"""The addresses of the page. Analyses answer with a fragment, so the form keeps its choices."""

import io
import re
from pathlib import Path
from typing import Any

from flask import Flask, abort, redirect, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from fastroc._app.report.document import methods_paragraph
from fastroc._app.report.labels import as_label
from fastroc._app.report.parts import Part, Section, media_type, render
from fastroc._app.report.study import Study
from fastroc._errors import worded

from .analyses import analyse, plan_study
from .form import Form, read_reading, read_study
from .guards import add_headers, refuse_strangers
from .store import Recent, Upload, open_example, open_upload

_KEPT_UPLOADS = 4
_KEPT_RUNS = 20


def create_app(folder: Path, max_upload_mb: int) -> Flask:
    """The page, which writes uploads to `folder` to read them."""
    app, max_bytes = Flask("fastroc._app"), max_upload_mb * 2**20
    app.config["MAX_CONTENT_LENGTH"] = max_bytes
    app.before_request(refuse_strangers)
    app.after_request(add_headers)
    uploads: Recent[Upload] = Recent(_KEPT_UPLOADS)
    runs: Recent[list[tuple[str, Part]]] = Recent(_KEPT_RUNS)
    too_large = f"The upload is larger than the limit of {max_upload_mb:,} MB."

    def results(sections: list[Section], study: Study | None) -> str:
        parts: list[tuple[str, Part]] = []
        key = runs.add(parts)

        def link(section: Section, part: Part) -> str:
            words = " ".join(dict.fromkeys([section.title[:80], part.caption]))
            parts.append((re.sub(r"\W+", "-", words.lower()), part))
            return f"/download/{key}/{len(parts) - 1}"

        has_methods = any(section.methods for section in sections)
        methods = methods_paragraph(sections, study) if has_methods else ""
        return render("results.html", sections=sections, methods=methods, link=link)

    @app.get("/")
    def start(error: str = "") -> str:
        limits = {"max_upload_mb": max_upload_mb, "max_bytes": max_bytes, "too_large": too_large}
        return render("start.html", error=error, **limits)

    @app.post("/upload")
    def upload() -> ResponseReturnValue:
        data, samples = request.files.get("data"), request.files.get("samples")
        if not data:
            raise ValueError("choose a file to upload")
        options = read_reading(Form(request.form))
        opened = open_upload(folder, data, samples, max_bytes=max_bytes, **options)
        return redirect(f"/data/{uploads.add(opened)}", 303)

    @app.post("/example")
    def example() -> ResponseReturnValue:
        return redirect(f"/data/{uploads.add(open_example())}", 303)

    @app.get("/data/<key>")
    def choices(key: str) -> str:
        return render("data.html", upload=uploads[key])

    @app.post("/data/<key>")
    def run(key: str) -> str:
        upload, (form, markers) = uploads[key], _read_request()
        study = read_study(form, upload.dataset, markers)
        notes = [Section("", study.selection.notes)] * bool(study.selection.notes)
        return results([*notes, *analyse(form, study, upload)], study)

    @app.get("/plan")
    def planning() -> str:
        return render("plan.html")

    @app.post("/plan")
    def plan() -> str:
        return results([plan_study(_read_request()[0])], None)

    @app.get("/download/<key>/<int:index>.<extension>")
    def download(key: str, index: int, extension: str) -> ResponseReturnValue:
        parts = runs[key]
        if index >= len(parts) or extension not in parts[index][1].formats:
            abort(404)
        name, part = parts[index]
        content = io.BytesIO(part.to_bytes(extension))
        return send_file(content, media_type(extension), True, f"{name}.{extension}")

    @app.errorhandler(Exception)
    def explain(error: Exception) -> tuple[str, int]:
        if isinstance(error, RequestEntityTooLarge):
            message, status = too_large, 413
        elif isinstance(error, HTTPException):
            message, status = str(error.description), error.code or 500
        elif isinstance(error, ValueError | TypeError):
            message, status = worded(error, as_label), 400
        else:
            app.logger.error("The request failed", exc_info=error)
            message, status = f"Something went wrong: {error!r}", 500
        if request.is_json:
            return render("error.html", error=message), status
        return start(message), status

    return app


def _read_request() -> tuple[Form, list[str]]:
    """JSON, because Flask refuses forms with thousands of markers."""
    body: Any = request.get_json()
    match body:
        case {"fields": dict(fields), "markers": list(markers)}:
            return Form({name: str(text) for name, text in fields.items()}), list(map(str, markers))
    raise ValueError("the request lacks its fields or its markers; reload the page")
