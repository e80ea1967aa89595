import { h } from "../dom.js";
import { heading } from "../parts/layout.js";
import { timeField } from "../parts/time.js";
import { timeline } from "../parts/timeline.js";

/** What happened anywhere, for when it is not known yet where to look. */
export function changes(view) {
  const { since, until, decisions } = view.query;
  const toggle = h("input", { type: "checkbox", name: "decisions", checked: Boolean(decisions), onchange: () => view.go({ decisions: toggle.checked }) });
  return [
    heading(null, "Changes", h("label", toggle, "Decisions"), timeField(view, "since", "Since"), timeField(view, "until", "Until")),
    timeline(view, { since, until, decisions }),
  ];
}
