import pytest

from tests.browser.driver import DashboardDriver, find_chromium, launch_chromium, run_server
from tests.support import skip_unless_in_ci


@pytest.fixture(scope="session")
def browser():
    if find_chromium() is None:
        skip_unless_in_ci("Put Chromium on the PATH.")
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def server_url(browser):
    with run_server() as (url, _):
        yield url


@pytest.fixture(scope="session")
def shared_driver(browser, server_url):
    """One tab serves all tests, since it keeps the compiled JavaScript from one page load to the next."""
    return DashboardDriver(browser, server_url)


@pytest.fixture
def driver(shared_driver):
    """Fail on an exception, a console error or an external request. Each `open_page` starts a new server session."""
    shared_driver.reset_state()
    yield shared_driver
    assert shared_driver.get_errors() == []
