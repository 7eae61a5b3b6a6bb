// What the three jobs share. Users' text enters the page only as text nodes.

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function call(path, body, signal) {
  const request = body && { method: "POST", body: JSON.stringify(body), signal };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server cannot be reached. Is it still running?");
  });
  const answer = await response.json().catch(() => ({ error: `It answered ${response.status}.` }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

export function say(form, message, kind = "") {
  const status = form.querySelector(".status");
  status.className = `status ${kind}`;
  status.textContent = kind === "error" ? `Error: ${message}` : message;
}

// A new submission abandons the one before, and an edit hides the result that it outdates.
export function onSubmit(form, work) {
  const result = form.querySelector(".result");
  let latest;
  const forget = () => {
    latest?.abort();
    result.hidden = true;
    say(form, "");
  };
  form.addEventListener("input", forget);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    forget();
    const { signal } = (latest = new AbortController());
    const start = performance.now();
    say(form, "Working…", "busy");
    try {
      await work(signal, () => (result.hidden = false));
      say(form, `Done in ${((performance.now() - start) / 1000).toFixed(1)} s.`);
    } catch (error) {
      if (!signal.aborted) say(form, error.message, "error");
    }
  });
}

export function bars(scores, best) {
  const rows = Object.entries(scores).map(([label, score]) => {
    const fill = element("span");
    fill.style.width = `${100 * score}%`;
    return element(
      "div",
      { className: label === best ? "bar best" : "bar" },
      element("span", {}, label),
      element("span", { className: "track" }, fill),
      element("span", {}, percent(score)),
    );
  });
  return element("div", { className: "bars" }, ...rows);
}

// The server counts code points, and JavaScript's strings count an emoji twice.
export function marked(text, spans, tag, offset = 0) {
  const points = Array.from(text);
  const parts = [];
  let at = 0;
  for (const span of [...spans].sort((a, b) => a.start - b.start)) {
    const [start, end] = [Math.max(at, span.start - offset), span.end - offset];
    if (end <= start) continue;
    parts.push(points.slice(at, start).join(""), element(tag, {}, points.slice(start, end).join("")));
    at = end;
  }
  return [...parts, points.slice(at).join("")];
}
