import { bars, byId, call, element, onSubmit } from "./common.js";

export function startClassify() {
  onSubmit(byId("classify"), async (signal, reveal) => {
    const texts = byId("texts").value.split("\n").filter((line) => line.trim());
    const body = {
      texts,
      labels: byId("labels").value,
      template: byId("template").value,
      multi_label: byId("multi-label").checked,
    };
    const cards = (await call("v1/classify", body, signal)).map(({ label, scores }, number) =>
      element("div", { className: "card" }, element("p", {}, texts[number]), bars(scores, label)),
    );
    byId("classes").replaceChildren(...cards);
    reveal();
  });
}
