"""Headless Chromium, and the few steps that the pages' tests take in it."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1280,900"
)


class Browser(webdriver.Chrome):
    def __init__(self, downloads, profile=None):
        """What pages keep in a ``profile`` folder is there for the next browser."""
        binary = shutil.which("chromium") or shutil.which("chromium-browser")
        driver = shutil.which("chromedriver")
        if not (binary and driver):
            pytest.skip("needs chromium and chromedriver on the PATH")
        options = webdriver.ChromeOptions()
        options.binary_location = binary
        for flag in _FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        if profile:
            options.add_argument(f"--user-data-dir={profile}")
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
        self.get("about:blank")
        self.get(str(client.base_url))
        self.until_shown("#model-summary")
        self.execute_script(
            "const line = document.getElementById('status'); window.announced = [];"
            "new MutationObserver(() => announced.push(line.textContent))"
            ".observe(line, {childList: true})"
        )

    def until_announced(self, text):
        """Since the visit began. On a busy machine, a message may fade before it is looked at."""
        self.until(lambda: any(text in one for one in self.execute_script("return announced")))

    def visit_afresh(self, client):
        """With nothing kept from earlier visits."""
        self.get("about:blank")
        origin = {"origin": str(client.base_url).rstrip("/"), "storageTypes": "indexeddb"}
        self.execute_cdp_cmd("Storage.clearDataForOrigin", origin)
        self.visit(client)

    def click(self, selector):
        """In the middle of the window, where neither the toolbar nor a panel covers it."""
        found = self.one(selector)
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        found.click()

    def press(self, *keys):
        """Gives the element that then has the focus."""
        ActionChains(self).send_keys(*keys).perform()
        return self.switch_to.active_element

    def hold(self, route, after=0):
        """Keeps back the page's requests to a route, but for the first few, until ``release``."""
        self.execute_script(
            "let [route, passed] = arguments; const real = window.realFetch ??= fetch;"
            "const gate = new Promise((resolve) => window.release = resolve); window.held = 0;"
            "window.fetch = async (path, options) => {"
            "  if (path.startsWith(route) && passed-- <= 0) { held++; await gate; }"
            "  return real(path, options); };",
            route,
            after,
        )

    def until_held(self):
        self.until(lambda: self.execute_script("return held"))

    def release(self):
        self.execute_script("release()")

    def until_stored(self):
        """Until the page would let the user leave without a warning."""
        self.until(lambda: not self.warns_on_leaving())

    def warns_on_leaving(self):
        return not self.execute_script(
            "return dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        )

    def submit(self, **fields):
        """Pastes, since the driver cannot type characters outside the basic plane."""
        for name, text in fields.items():
            self.execute_script("arguments[0].value = arguments[1]", self.one(f"#{name}"), text)
        self.click("#suggest")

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
        """With no ``format``, in the one that the page has chosen."""
        if format:
            self.one(f"#format option[value={format}]").click()
        self.one("#save").click()
        return self.saved(name).decode()

    def saved(self, name):
        path = self.downloads / name
        self.until(lambda: path.exists() and path.stat().st_size)
        content = path.read_bytes()
        path.unlink()
        return content
