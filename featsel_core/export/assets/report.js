const bodyStyle = getComputedStyle(document.body);
for (const container of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(container.dataset.figure);
  layout.font = { family: bodyStyle.fontFamily, color: bodyStyle.color, size: 13, ...layout.font };
  container.style.height = `${layout.height}px`;
  Plotly.newPlot(container, data, layout, {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
    toImageButtonOptions: { filename: "chart", scale: 2 },
  });
}
