"""JupyterLab in Chromium, for the browser tests and the benchmark of widgets."""

import re
import shutil
import sys
from contextlib import ExitStack, contextmanager

import nbformat
import psutil
import pytest
from playwright.sync_api import expect

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
NOT_THE_API = re.compile(r"^(?!http://127\.0\.0\.1:\d+/(lab/)?api/)")
expect.set_options(timeout=45_000)


class Lab:
    """`doomrot lab`, with none of this machine's Jupyter settings."""

    def __init__(self, page, folder):
        command = [sys.executable, "-m", "doomrot_kit", "lab", folder, "--ip", "127.0.0.1"]
        command += ["--no-browser", "--allow-root", "--LabApp.expose_app_in_browser=True"]
        command += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
        command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        self.page, self.folder, self.log = page, folder, folder.with_name("log")
        self.server = psutil.Popen(command, stderr=self.log.open("w"))
        while not (found := re.search(r"http://127\S+token=\w+\s", self.log.read_text())):
            with pytest.raises(psutil.TimeoutExpired):
                self.server.wait(0.2)
        self.address = found[0].strip()

    def open(self, name):
        self.page.goto(self.address.replace("00_start_here", name) + "&reset")
        expect(self.page.get_by_text("| Idle")).to_be_visible()

    def run(self, *cells):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
        self.notebook = self.folder / f"mine{len(list(self.folder.glob('mine*')))}.ipynb"
        nbformat.write(notebook, self.notebook)
        self.open(self.notebook.stem)
        self.do("notebook:run-all-cells")
        return self.page.locator(".jp-OutputArea-output")

    @contextmanager
    def cut_off(self):
        """Pause the kernels, and refuse every request but those to the server's API.

        JupyterLab polls that, and covers the page with a dialog if it gets no answer.
        """
        kernels = self.server.children()
        assert kernels
        with ExitStack() as paused:
            self.page.route(NOT_THE_API, lambda route: route.abort())
            paused.callback(self.page.unroute, NOT_THE_API)
            for kernel in kernels:
                kernel.suspend()
                paused.callback(kernel.resume)
            yield

    def do(self, command, **arguments):
        script = "async ([c, a]) => { await jupyterapp.commands.execute(c, a); }"
        self.page.evaluate(script, [command, arguments])
