// Fetches plotly.js once, and tells the charts that wait for it in chart.js if that fails.

// Resolves to whether plotly.js is there. A proxy's error page or a broken script "loads" too.
function attempt(address) {
  return new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = script.onerror = () => {
      script.remove();
      resolve(Boolean(window.simlabPlotly));
    };
    document.head.appendChild(script);
  });
}

function announce(state, address) {
  window.simlabPlotlyStatus = { state, address: new URL(address, document.baseURI).href };
  window.dispatchEvent(new Event("simlab-plotly"));
}

async function load(address) {
  if (window.simlabPlotly || window.simlabPlotlyStatus?.state === "loading") return;
  announce("loading", address);
  // The second address gets past a bad copy in a cache, which would outlast a reload.
  const loaded = (await attempt(address)) || (await attempt(`${address}?fresh=${Date.now()}`));
  announce(loaded ? "loaded" : "failed", address);
}

export default function ({ data }) {
  window.simlabLoadPlotly = () => load(data.address);
  setTimeout(() => window.simlabPlotlyStatus || load(data.address), 1000 * data.delay);
}
