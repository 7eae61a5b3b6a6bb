import { bars, byId, call, onSubmit, percent } from "./common.js";
import { drawTree } from "./tree.js";

const SHOWN = 3; // The phrases that are named, of those that one looked at.

function showTrees(answer) {
  const weights = JSON.parse(answer.weights);
  const trees = ["premise", "hypothesis"].map((side, number) =>
    drawTree(byId(`${side}-tree`), answer[`${side}_tree`], JSON.parse(answer[`${side}_spans`]), (node) =>
      choose(number, node),
    ),
  );

  // Attention goes from the hypothesis to the premise, so a premise's phrase shows who looked at it.
  function choose(side, node) {
    const [own, other] = [trees[side], trees[1 - side]];
    const shares = side ? weights[node] : weights.map((row) => row[node]);
    const ranked = [...shares.keys()].sort((a, b) => shares[b] - shares[a]).slice(0, SHOWN);
    const named = ranked.filter((n, place) => !place || shares[n] >= 0.01);
    own.mark(node, [], []);
    other.mark(-1, shares, named);
    const list = named.map((n) => `“${other.phrases[n]}” (${percent(shares[n])})`).join(", ");
    byId("looked").textContent =
      `“${own.phrases[node]}” ${side ? "looked at" : "was looked at by"} ${list}. Choose any word or node.`;
  }
  choose(1, Math.min(2, weights.length - 1));
}

export function startCompare(about) {
  const explains = about.signatures.includes("explain_unpadded");
  byId("trees").hidden = !explains;
  onSubmit(byId("compare"), async (signal, reveal) => {
    const body = {
      signature_name: explains ? "explain_unpadded" : "serving_default",
      instances: [{ premise: byId("premise").value, hypothesis: byId("hypothesis").value }],
    };
    const [answer] = (await call("v1/models/nli:predict", body, signal)).predictions;
    if (answer.error) throw new Error(`${answer.error}.`);
    const scores = Object.fromEntries(about.labels.map((label, n) => [label, answer.probabilities[n]]));
    byId("probabilities").replaceChildren(bars(scores, answer.label));
    if (explains) showTrees(answer);
    reveal();
  });
}
