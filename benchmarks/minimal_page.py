"""A minimal Streamlit page with one slider and one chart: the baseline for redraw latency."""

import plotly.graph_objects as go
import streamlit as st

height = st.slider("Height", 0, 10, 5)
st.plotly_chart(go.Figure(go.Bar(y=[1, 2, height])))
