"""The dashboard's entry point. It imports little, so that the browser loads while the server imports the rest."""

import streamlit as st

from pages.shared.server import MIDDLEWARE, manage_lifespan, wait_for_preload
lazy from pages.shared.navigation import render_dashboard


def main() -> None:
    wait_for_preload()
    render_dashboard()


# Without st.App, a first request for a page's URL would run that page without this file.
app = st.App(main, lifespan=manage_lifespan, middleware=MIDDLEWARE)
