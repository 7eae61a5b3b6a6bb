// Draws a sentence's constituents as a tree over its words.

import { percent } from "./common.js";

const [LEVEL, MARGIN, GAP] = [26, 28, 20];
const FONT = "15px system-ui, sans-serif";
const BRACKETS = { "-LRB-": "(", "-RRB-": ")" };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// The spans are in post-order, so a node's children are the open nodes that lie within it.
function layOut(words, spans) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
  const edges = [4];
  for (const word of words) edges.push(edges.at(-1) + Math.max(ruler.measureText(word).width, 18) + GAP);
  const open = [];
  const nodes = spans.map(([start, end]) => {
    const children = [];
    while (open.length && open.at(-1).start >= start) children.push(open.pop());
    const [left, right] = children.length ? [children[0].x, children.at(-1).x] : [edges[start], edges[end]];
    const height = Math.max(-1, ...children.map((child) => child.height)) + 1;
    const text = words.slice(start, end).join(" ");
    open.push({ start, children, height, text, x: (left + right) / 2, width: right - left - 6 });
    return open.at(-1);
  });
  return { nodes, width: edges.at(-1) + MARGIN };
}

export function drawTree(box, bracketed, spans, onChoose) {
  const words = bracketed.split(" ").filter((w) => w !== "(" && w !== ")").map((w) => BRACKETS[w] ?? w);
  const { nodes, width } = layOut(words, spans);
  const top = Math.max(...nodes.map((node) => node.height));
  const y = (node) => MARGIN + LEVEL * (top - node.height) + (node.height ? 0 : 8);
  const lines = nodes.flatMap((node) =>
    node.children.map((child) => shape("path", { d: `M${node.x} ${y(node)}H${child.x}V${y(child)}` })),
  );
  const drawn = nodes.map((node, number) => {
    const [w, h] = node.height ? [20, 20] : [node.width, 28];
    const outline = { x: -w / 2, y: -h / 2, width: w, height: h, rx: node.height ? 10 : 6 };
    const share = shape("text", { class: "share", x: node.height ? 27 : 0, y: node.height ? -6 : 28 });
    const group = shape(
      "g",
      { transform: `translate(${node.x} ${y(node)})`, tabindex: 0, role: "button", "aria-label": node.text },
      shape("title", {}, node.text),
      shape("rect", outline),
      shape("rect", { ...outline, class: "heat" }),
      shape("text", { y: 5 }, node.height ? "" : node.text),
      share,
    );
    group.onclick = () => onChoose(number);
    group.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      onChoose(number);
    };
    return { group, share };
  });
  const size = { width, height: 2 * MARGIN + LEVEL * top + 14 };
  box.replaceChildren(shape("svg", size, ...lines, ...drawn.map(({ group }) => group)));

  function mark(chosen, shares, named) {
    const most = Math.max(1e-6, ...shares);
    drawn.forEach(({ group, share }, number) => {
      group.setAttribute("aria-pressed", number === chosen);
      group.style.setProperty("--heat", (shares[number] ?? 0) / most);
      share.textContent = named.includes(number) ? percent(shares[number]) : "";
    });
  }
  return { phrases: nodes.map((node) => node.text), mark };
}
