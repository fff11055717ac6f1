// Draws each chart at the width that the page gives it, and again when that changes.
{
  const config = JSON.parse(document.getElementById("config").textContent);
  const drawn = new Map();

  const applyChoices = (chart) => {
    const { view } = drawn.get(chart).result;
    for (const menu of chart.closest("article").querySelectorAll("select")) {
      view.signal(menu.name, menu.selectedIndex).resize().run();
    }
  };

  const draw = async (chart) => {
    const width = chart.clientWidth;
    if (!width || drawn.get(chart)?.width === width) return;
    drawn.get(chart)?.result.finalize();
    const spec = JSON.parse(chart.nextElementSibling.textContent);
    if (spec.width) spec.width = spec.params[0].value = width;
    // `ast` interprets expressions, since the page's security policy forbids compiling them.
    const options = { config, renderer: "svg", actions: false, ast: true, defaultStyle: false };
    drawn.set(chart, { width, result: await vegaEmbed(chart, spec, options) });
    applyChoices(chart);
  };

  const drawAll = async () => {
    delete document.body.dataset.drawn;
    let paused = performance.now();
    const waiting = [...document.querySelectorAll(".chart")];
    while (waiting.length) {
      // Start from wherever the reader has scrolled to.
      const next = waiting.findIndex((chart) => chart.getBoundingClientRect().bottom > 0);
      const [chart] = waiting.splice(next, 1);
      await draw(chart).catch(console.error);
      if (performance.now() - paused > 100) {
        await new Promise((resume) => setTimeout(resume));
        paused = performance.now();
      }
    }
    document.body.dataset.drawn = "";
  };

  let queue = new Promise((start) => setTimeout(start)).then(drawAll);
  let settling;
  addEventListener("resize", () => {
    clearTimeout(settling);
    settling = setTimeout(() => (queue = queue.then(drawAll)), 300);
  });
  addEventListener("change", ({ target }) => {
    const charts = [...target.closest("article").querySelectorAll(".chart")];
    charts.filter((chart) => drawn.has(chart)).forEach(applyChoices);
  });
}
