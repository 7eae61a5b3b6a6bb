import { byId, call, element, marked, onSubmit, percent, say } from "./common.js";

const EXAMPLE = `The harbour bridge opened in 1932, after eight years of work.
It carries trains, cars and bicycles.

Tickets:
- A day pass costs $9.
- Children travel free.

The museum in the south tower is closed on Mondays.`;

const KINDS = {
  supported: "✓ Supported",
  contradicted: "✕ Contradicted",
  unsupported: "? Not supported",
  skipped: "– States nothing",
};
let documents = 0;

function addDocument(text, name) {
  const id = `document-${++documents}`;
  const title = name ?? `Document ${documents}`;
  const area = element("textarea", { id, rows: 6, value: text });
  const remove = element("button", { type: "button", className: "quiet" }, "Remove");
  const label = element("label", { htmlFor: id }, title);
  const whole = element("div", {}, element("div", { className: "title" }, label, remove), area);
  remove.setAttribute("aria-label", `Remove ${title}`);
  remove.onclick = () => {
    whole.remove();
    byId("check").dispatchEvent(new Event("input"));
    byId("add-document").focus();
  };
  byId("documents").append(whole);
  return area;
}

async function openFiles({ target }) {
  for (const file of target.files) {
    // File.text would silently misread a file that is not UTF-8.
    const bytes = new Uint8Array(await file.arrayBuffer());
    const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
    try {
      const text = new TextDecoder(encoding ?? "utf-8", { fatal: true }).decode(bytes);
      const example = [...document.querySelectorAll("#documents textarea")].find((a) => a.value === EXAMPLE);
      example?.parentElement.remove();
      addDocument(text, file.name);
    } catch {
      say(byId("check"), `${file.name} is not text in UTF-8 or UTF-16. Paste its text instead.`, "error");
    }
  }
  target.value = "";
}

function showEvidence(sources, places) {
  const shown = sources.flatMap(({ name, text }, number) => [
    element("h3", {}, name),
    element("p", {}, ...marked(text, places.filter((place) => place.passage === number), "mark")),
  ]);
  const box = byId("sources");
  box.replaceChildren(...shown);
  const marks = [...box.querySelectorAll("mark")];
  const main = marks.find((mark) => mark.textContent === places[0].text) ?? marks[0];
  if (main) box.scrollTop = main.offsetTop - box.clientHeight / 3;
  return main;
}

function showVerdict(verdict, sources, about) {
  const kindOf = ({ label }) =>
    label === about.entailment
      ? "supported"
      : ({ contradiction: "contradicted", skipped: "skipped" }[label.toLowerCase()] ?? "unsupported");
  const choose = (chosen, sentence) => {
    for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
    return showEvidence(sources, sentence.evidence);
  };
  const buttons = verdict.sentences.map((sentence) => {
    const kind = kindOf(sentence);
    const sureness = kind === "skipped" ? "" : ` ${percent(sentence.probabilities[sentence.label])}`;
    const button = element(
      "button",
      { type: "button", className: `sentence ${kind}`, disabled: kind === "skipped" },
      element("span", { className: "said" }, ...marked(sentence.text, sentence.unsupported, "u", sentence.start)),
      element("span", { className: "badge" }, KINDS[kind] + sureness),
    );
    button.onclick = () => choose(button, sentence)?.scrollIntoView({ block: "nearest" });
    return button;
  });
  const kinds = verdict.sentences.map(kindOf);
  const count = (...wanted) => kinds.filter((kind) => wanted.includes(kind)).length;
  const checked = kinds.length - count("skipped");
  byId("verdict").textContent = checked
    ? `Sentences supported: ${count("supported")} of ${checked}`
    : "The answer states nothing to check";
  byId("sentences").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  const first = ["contradicted", "unsupported", "supported"].map((k) => kinds.indexOf(k)).find((n) => n >= 0);
  choose(buttons[first], verdict.sentences[first] ?? { evidence: [] });
}

export function startCheck(about) {
  addDocument(EXAMPLE);
  byId("add-document").onclick = () => addDocument("").focus();
  byId("open-files").onclick = () => byId("files").click();
  byId("files").onchange = openFiles;
  onSubmit(byId("check"), async (signal, reveal) => {
    const sources = [...document.querySelectorAll("#documents textarea")]
      .map((area) => ({ name: area.labels[0].textContent, text: area.value }))
      .filter(({ text }) => text.trim());
    if (!sources.length) throw new Error("Give at least one document.");
    const body = { passage: sources.map(({ text }) => text), claims: [byId("answer").value] };
    const [verdict] = await call("v1/check", body, signal);
    reveal();
    showVerdict(verdict, sources, about);
  });
}
