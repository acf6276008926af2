"""The `featsel` command behind a reverse proxy and under a base path, with short timeouts and a small budget."""

import sys

from featsel_core.io.samples import SAMPLES
from tests.browser.driver import PUBLIC_HOST, DashboardDriver, find_free_port, run_server
from tests.browser.proxy import run_proxy

SESSION_TIMEOUT_SECONDS = 0.5
COMMAND = [sys.executable, "-c", "from featsel_core.cli import main; main()"]


def test_dashboard_behind_proxy_survives_disconnection_and_refuses_large_table(browser, tmp_path):
    frame, port = SAMPLES["generated"].load(), find_free_port()
    frame.to_csv(tmp_path / "small.csv", index=False)
    frame.sample(20_000, replace=True, random_state=0).to_csv(tmp_path / "large.csv", index=False)
    with run_proxy(port) as proxy, (tmp_path / "stdout").open("w") as stdout:
        public_url = f"http://{PUBLIC_HOST}:{proxy.port}/tools/featsel"
        command = [*COMMAND, f"--port={port}", f"--public-url={public_url}"]
        limits = {"FEATSEL_SESSION_TIMEOUT_SECONDS": str(SESSION_TIMEOUT_SECONDS), "FEATSEL_MEMORY_MB": "1"}
        with run_server(command, port, base_path="/tools/featsel", stdout=stdout, **limits):
            driver = DashboardDriver(browser, public_url).open_page("separation")
            driver.upload_file(tmp_path / "small.csv", "y")
            driver.move_slider("Threshold", "Home")
            expected_answer = driver.answer

            proxy.is_online = False
            driver.page.wait_for_timeout(4000 * SESSION_TIMEOUT_SECONDS)
            with driver.expect_rerun():
                # The new connection also tests a proxy that replaces the Host header, as nginx does by default.
                proxy.is_online = proxy.replaces_host = True
            assert driver.session_count == 2
            assert driver.answer == expected_answer

            driver.upload_file(tmp_path / "large.csv")
            assert "of the server’s 1 MB for tables are free" in driver.sidebar_text
            assert driver.answer == expected_answer
            assert driver.external_requests == []
            driver.context.close()
    assert f"featsel is at {public_url} " in (tmp_path / "stdout").read_text()
