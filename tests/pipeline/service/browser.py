"""Headless Chromium, and the few steps that the pages' tests take in it."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1280,900"
)


class Browser(webdriver.Chrome):
    def __init__(self, downloads):
        binary = shutil.which("chromium") or shutil.which("chromium-browser")
        driver = shutil.which("chromedriver")
        if not (binary and driver):
            pytest.skip("needs chromium and chromedriver on the PATH")
        options = webdriver.ChromeOptions()
        options.binary_location = binary
        for flag in _FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        super().__init__(options, webdriver.ChromeService(driver))
        self.downloads = downloads

    def one(self, selector):
        """The first element that matches, waited for: pages draw themselves in several steps."""
        return self.until(lambda: self.find_element(By.CSS_SELECTOR, selector))

    def texts(self, selector):
        """The text of every visible element that matches."""
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((found) => found.checkVisibility()).map((found) => found.textContent)",
            selector,
        )

    def until(self, condition):
        return WebDriverWait(self, 60, 0.05).until(lambda _: condition())

    def until_shown(self, selector, text=""):
        return self.until(lambda: [one for one in self.texts(selector) if one and text in one])[0]

    def visit(self, client):
        self.get(str(client.base_url))
        self.until_shown("#model-summary")

    def submit(self, **fields):
        """Pastes, since the driver cannot type characters outside the basic plane."""
        for name, text in fields.items():
            self.execute_script("arguments[0].value = arguments[1]", self.one(f"#{name}"), text)
        self.one("#suggest").click()

    def drop(self, name, text, *more):
        """``more`` are other files of the same drop, each a name and a text."""
        self.execute_script(
            "const dataTransfer = new DataTransfer();"
            "for (const [name, text] of arguments) dataTransfer.items.add(new File([text], name));"
            "document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}));",
            (name, text),
            *more,
        )

    def download(self, format, name):
        self.one(f"#format option[value={format}]").click()
        self.one("#save").click()
        return self.saved(name).decode()

    def saved(self, name):
        path = self.downloads / name
        self.until(lambda: path.exists() and path.stat().st_size)
        return path.read_bytes()
