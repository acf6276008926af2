"""Generate the README's screenshot. Run from the repository root: python -m docs.screenshot"""

from pathlib import Path

from tests.browser.driver import DashboardDriver, launch_chromium, run_server


def main() -> None:
    with run_server() as (server_url, _), launch_chromium() as browser:
        driver = DashboardDriver(browser, server_url).open_page("stepwise")
        driver.page.screenshot(path=Path(__file__).with_suffix(".png"))


if __name__ == "__main__":
    main()
