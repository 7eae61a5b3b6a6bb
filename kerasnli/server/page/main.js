import { startCheck } from "./check.js";
import { startClassify } from "./classify.js";
import { byId, call } from "./common.js";
import { startCompare } from "./compare.js";

function startTabs(jobs) {
  const opened = new Set();
  const show = (chosen) => {
    for (const job of jobs) {
      byId(job).hidden = job !== chosen;
      byId(`${job}-tab`).setAttribute("aria-selected", job === chosen);
    }
    if (!opened.has(chosen)) byId(chosen).requestSubmit(); // Its example.
    opened.add(chosen);
  };
  for (const tab of document.querySelectorAll("[role=tab]")) {
    const number = jobs.indexOf(tab.getAttribute("aria-controls"));
    tab.hidden = number < 0;
    tab.onclick = () => show(jobs[number]);
    tab.onkeydown = ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      const next = jobs.at((number + step) % jobs.length);
      byId(`${next}-tab`).focus();
      show(next);
    };
  }
  show(jobs[0]);
}

try {
  const about = await call("v1/about");
  byId("model").textContent = about.model;
  startCheck(about);
  startCompare(about);
  startClassify();
  startTabs(about.entailment === null ? ["compare"] : ["check", "compare", "classify"]);
} catch (error) {
  byId("trouble").textContent = `Error: ${error.message}`;
}
