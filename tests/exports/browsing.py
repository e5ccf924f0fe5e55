"""A real browser that reaches no other host."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@contextmanager
def opened(browser, path, *, width=1280, locale="en-GB"):
    """The page must stay silent, and ask for nothing but files beside it."""
    page = browser.new_page(viewport={"width": width, "height": 800}, locale=locale)
    events = []
    for event in ("request", "console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(str(getattr(happened, "url", happened))))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert [event for event in events if not event.startswith((path.parent.as_uri(), "blob"))] == []
