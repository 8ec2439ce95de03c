"""The review page and a report in WebKit, the engine of Safari.

Playwright cannot drive a system's own WebKit, so these few tests use its WebDriver.
"""

import os
import shutil
import subprocess

import pytest
from selenium.webdriver import ActionChains, Keys, WebKitGTK, WebKitGTKService
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

import irt
from tests.support.programs import programs
from tests.support.reviews import saved

# Selenium's own class for WebKit calls it in a way that it has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")

RESULTS = {(f"s{k:02}", trial): [True] * 49 + ["7"] for k in range(25) for trial in (1, 2)}


@pytest.fixture(scope="module")
def webkit():
    programs_needed = [shutil.which(name) for name in ("Xvfb", "WebKitWebDriver")]
    if not all(programs_needed):
        assert not os.environ.get("IRT_SKIP_NOTHING"), "Xvfb or WebKitWebDriver is missing"
        pytest.skip("needs Xvfb and WebKitWebDriver on the PATH")
    xvfb, driver_program = programs_needed
    # Xvfb takes a free display, and prints its number.
    words = [xvfb, "-displayfd", "1", "-screen", "0", "1300x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as screen:
        try:
            environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            with WebKitGTK(service=WebKitGTKService(driver_program, env=environment)) as driver:
                driver.set_window_size(1300, 900)
                yield driver
        finally:
            screen.terminate()


def wait_for(driver, selector, text=""):
    find = "return document.querySelector(arguments[0])?.textContent.includes(arguments[1])"
    WebDriverWait(driver, 30).until(lambda _: driver.execute_script(find, selector, text))


def texts(driver, selector):
    find = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
    return driver.execute_script(find, selector)


def test_a_review_records_what_was_meant(webkit, tmp_path):
    def type_in(*keys, then):
        wait_for(webkit, "body[data-ready]")
        ActionChains(webkit).send_keys(*keys).perform()
        wait_for(webkit, "#status", then)

    with irt.review(programs(RESULTS), tmp_path / "v.csv", reviewer="me") as review:
        webkit.get(review.url)
        wait_for(webkit, ".test-card")
        assert texts(webkit, ".test-card pre") == ["50", "100", "7"]
        type_in("a test is wrong", Keys.ENTER, then="Saved the note on p.")
        assert saved(review.path) == ["p a test is wrong me"]
        type_in("5", Keys.ENTER, then="Saved “drop test 50” for p.")
        ActionChains(webkit).key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
        wait_for(webkit, "#status", "Undid “drop test 50” for p.")
        wait_for(webkit, "body[data-ready]")
        webkit.find_element(By.ID, "keep").click()
        type_in(Keys.ENTER, then="Saved “keep” for p.")
        assert saved(review.path) == ["p keep a test is wrong me"]


def test_a_report_draws_its_matrix_and_its_grid(webkit, tmp_path):
    path = irt.report(programs(RESULTS), tmp_path / "r.html")
    webkit.get(f"{path.as_uri()}#item=p&subject=s24")
    wait_for(webkit, "body[data-ready]")
    assert len(texts(webkit, "#picture li")) == 25
    assert texts(webkit, ".grid-of-tests [aria-current] th") == ["s24 (trial 1)", "s24 (trial 2)"]
    assert len(texts(webkit, ".grid-of-tests tbody .fail")) == 50

    is_heading_in_sight = """
        const box = document.querySelector(".grid-of-tests");
        box.scrollTop = 9999;
        const heading = box.querySelector(".chosen").getBoundingClientRect();
        const { top, right } = box.getBoundingClientRect();
        return box.scrollTop > 0 && Math.abs(heading.top - top) < 3 && heading.right <= right;
    """
    assert webkit.execute_script(is_heading_in_sight)
    webkit.find_element(By.NAME, "who").send_keys("s-2 4")
    wait_for(webkit, "#showing", "1 of 25 subjects")
