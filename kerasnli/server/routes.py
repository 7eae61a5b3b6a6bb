"""The routes."""

import asyncio
import dataclasses
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from kerasnli import __version__
from kerasnli.config.reading import comma_list
from kerasnli.readers.task_inputs import read_claim, read_each, read_passages, read_text
from kerasnli.readers.values import listed
from kerasnli.server import forms
from kerasnli.server.access import Access
from kerasnli.server.gate import Gate, read_body
from kerasnli.server.model import Served, SharedRun
from kerasnli.tasks.checking import Verdict, check_each
from kerasnli.tasks.zero_shot import Classification, ZeroShot

_PAGE = Path(__file__).with_name("page")
_MODEL = "/v1/models/nli"


def make_app(served: Served, access: Access, threads: Executor) -> FastAPI:
    """`threads` read the documents of `check` and `classify`, and wait for the model."""
    # FastAPI's own pages of docs fetch their scripts from elsewhere.
    app = FastAPI(title="kerasnli", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Gate, access=access)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.exception_handler(HTTPException)
    async def no_route(_: Request, error: HTTPException) -> JSONResponse:
        message = f"{error.detail}. /openapi.json lists the routes."
        return JSONResponse({"error": message}, error.status_code)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get(_MODEL)
    @app.get(f"{_MODEL}/versions/1", include_in_schema=False)
    async def status() -> dict[str, Any]:
        fine = {"error_code": "OK", "error_message": ""}
        return {"model_version_status": [{"version": "1", "state": "AVAILABLE", "status": fine}]}

    @app.get("/v1/about")
    async def about() -> dict[str, Any]:
        """The run's model and labels, and what it can do."""
        labels = served.run.labels
        entailment = labels.respelled.find("entailment")
        return {
            "model": served.run.config.model,
            "labels": list(labels),
            "entailment": None if entailment is None else labels[entailment],
            "signatures": list(served.inputs),
        }

    @app.post(f"{_MODEL}:predict", openapi_extra=_takes(forms.PredictForm))
    @app.post(f"{_MODEL}/versions/1:predict", include_in_schema=False)
    async def predict(request: Request) -> JSONResponse:
        form = forms.parsed(forms.PredictForm, await read_body(request), 400)
        signature, rows = forms.rows_of(form, served.inputs)
        answers = await _awaited(request, lambda gone: served.batcher.submit(signature, rows, gone))
        return JSONResponse(forms.answer_to(form, answers))

    @app.post("/v1/check", response_model=list[Verdict], openapi_extra=_takes(forms.CheckForm))
    async def check(request: Request) -> JSONResponse:
        form = forms.parsed(forms.CheckForm, await read_body(request))
        forms.within(form.claims, forms.MAX_ROWS, "claims")
        passages = read_passages(form.passage)
        claims = read_each(listed(form.claims, "claims"), read_claim, "claim")
        return await task(request, lambda run: check_each(run, ((passages, c) for c in claims)))

    @app.post(
        "/v1/classify",
        response_model=list[Classification],
        openapi_extra=_takes(forms.ClassifyForm),
    )
    async def classify(request: Request) -> JSONResponse:
        form = forms.parsed(forms.ClassifyForm, await read_body(request))
        forms.within(form.texts, forms.MAX_ROWS, "texts")
        labels = comma_list(form.labels, "labels") if isinstance(form.labels, str) else form.labels
        forms.within(labels, forms.MAX_LABELS, "labels")
        classifier = ZeroShot(labels, form.template, form.multi_label)
        texts = read_each(listed(form.texts, "texts"), read_text, "text")
        return await task(request, lambda run: classifier.classify_each(run, texts))

    async def task(request: Request, work: Callable[[SharedRun], Iterable[Any]]) -> JSONResponse:
        def answer(gone: threading.Event) -> JSONResponse:
            return JSONResponse(list(map(dataclasses.asdict, work(SharedRun(served, gone)))))

        return await _awaited(request, lambda gone: threads.submit(answer, gone))

    return app


async def _awaited(request: Request, start: Callable[[threading.Event], Future]) -> Any:
    """The result of some work, which is told to stop if the client leaves first."""
    gone = threading.Event()
    work, leaving = asyncio.wrap_future(start(gone)), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise ClientDisconnect
        return work.result()
    finally:
        gone.set()
        work.cancel()
        leaving.cancel()


def _takes(form: type[BaseModel]) -> dict[str, Any]:
    content = {"application/json": {"schema": form.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}
