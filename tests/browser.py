"""Headless browsers that stay off the network, for pages in local files."""

import os
import shutil

import pytest
from selenium import webdriver

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
FIREFOX_OFF = (
    "app.normandy.enabled app.update.auto browser.newtabpage.enabled browser.region.update.enabled "
    "browser.safebrowsing.downloads.enabled browser.safebrowsing.malware.enabled "
    "browser.safebrowsing.phishing.enabled browser.safebrowsing.blockedURIs.enabled "
    "browser.search.update datareporting.healthreport.uploadEnabled "
    "datareporting.policy.dataSubmissionEnabled datareporting.usage.uploadEnabled "
    "dom.push.connection.enabled extensions.blocklist.enabled extensions.getAddons.cache.enabled "
    "extensions.systemAddon.update.enabled extensions.update.enabled "
    "media.gmp-manager.updateEnabled "
    "network.captive-portal-service.enabled network.connectivity-service.enabled "
    "network.prefetch-next toolkit.telemetry.enabled toolkit.telemetry.unified"
)
FIREFOX_SETTINGS = dict.fromkeys(FIREFOX_OFF.split(), False) | {
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    # What is left finds no host: names are not looked up, and no proxy is asked.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.server": "",
}


def _program(*names):
    """Its path is given to Selenium, which would download one otherwise."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    stop = pytest.fail if os.environ.get("FPAD_BENCH_REQUIRE_DATA") else pytest.skip
    return stop(f"needs {names[0]}")


needs_chromium = pytest.mark.skipif(
    not (shutil.which("chromium") or os.environ.get("FPAD_BENCH_REQUIRE_DATA")),
    reason="needs chromium",
)


def chromium(bidi=False):
    options = webdriver.ChromeOptions()
    options.enable_bidi = bidi
    options.binary_location = _program("chromium")
    for flag in FLAGS.split():
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def firefox(bidi=False):
    options = webdriver.FirefoxOptions()
    options.enable_bidi = bidi
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("--headless")
    for name, value in FIREFOX_SETTINGS.items():
        options.set_preference(name, value)
    # Without this, a released Firefox ignores `services.settings.server`.
    env = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver"), env=env))
