import { html } from "../../core/preact.js";
import { Chart } from "../../parts/chart.js";

/** Why no run has an accuracy. */
function unmeasured({ runs, audit }) {
  if (audit.answered) return "The audit has labels. Train a run, and it will be tested on them.";
  if (audit.drawn) return "An audit is drawn, and the queue serves it first. Label it, and then train a run to measure its accuracy.";
  return runs.length ? "Accuracy is not measured yet. That takes an audit: under Models, draw one." : "No model has been trained yet.";
}

/** Each kind of model gets a line. */
export function LearningCurve({ progress }) {
  const measured = progress.runs.filter(({ metrics }) => metrics.accuracy !== null).sort((a, b) => a.labels - b.labels);
  if (!measured.length) return html`<p class="muted">${unmeasured(progress)}</p>`;
  const series = [...Map.groupBy(measured, ({ model }) => model)].map(([name, some]) => ({
    name,
    dots: true,
    points: some.map(({ labels, metrics }) => [labels, metrics.accuracy, metrics.interval]),
  }));
  return html`
    <${Chart} label="Accuracy against the number of labels learnt from" xLabel="Labels learnt from" series=${series}>
      Accuracy on the audit's labels, with 95% intervals.
    <//>`;
}
