// A chart keeps its width on the screen unless it is drawn again. This one fits a card on A4 and on Letter.
const PRINTED_WIDTH = 660;
const redraw = (layout) => document.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.relayout(chart, layout));
addEventListener("beforeprint", () => redraw({ width: PRINTED_WIDTH }));
addEventListener("afterprint", () => redraw({ width: null }));
