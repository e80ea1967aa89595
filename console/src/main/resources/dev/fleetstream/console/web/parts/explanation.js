import { h } from "../dom.js";
import { objectLink } from "../links.js";
import { prose, spaced } from "../view.js";
import { diff } from "./diff.js";
import { count, table } from "./layout.js";
import { stateOf } from "./states.js";
import { time } from "./time.js";

function toneOf(step) {
  if (step.type === "State") return stateOf(step.code).tone;
  if (step.stopped) return step.code === "Failed" || step.code === "Refused" ? "bad" : "warn";
  return step.type === "Outcome" ? "good" : "busy";
}

const drawStep = (step) =>
  h(`li.step.${toneOf(step)}`, { "data-stopped": step.stopped },
    h("div.line",
      h("span.tag", step.type === "Join" ? "Placement" : step.type),
      !step.code.startsWith(step.type) && h("strong", spaced(step.code)),
      step.type === "Change" && step.object && objectLink(step.cluster, step.object, { at: step.time }),
      step.stopped && h("span.stop", "stopped here"),
      step.time && time(step.time)),
    h("p", prose(step.sentence)),
    diff(step.diff));

const ended = ({ steps }) => new Date(steps.findLast((step) => step.time)?.time ?? 0);
const isRoutine = ({ steps }) => steps[0]?.code === "StatusChanged";

/** What explains the moment on show comes first. */
const latestFirst = (a, b) => isRoutine(a) - isRoutine(b) || ended(b) - ended(a);

/** Each chain runs from a cause down to where it ended. */
export const explanation = (answer) => [
  h("p.summary", answer.summary),
  answer.obstacles.length > 0 && [
    h("h3", "In the way"),
    table(["Object", "Since", "Why"],
      answer.obstacles.map((it) => [objectLink(answer.cluster, it.object), time(it.since), it.sentence])),
    answer.more && h("p.quiet", `${count(answer.obstacleCount, "obstacle")} in all.`),
  ],
  answer.chains.toSorted(latestFirst).map((chain) => h("ol.chain.card", { "aria-label": "From cause to outcome" }, chain.steps.map(drawStep))),
  answer.parameters.length > 0 && [
    h("h3", "Parameters"),
    table(["Parameter", "Value", "From"],
      answer.parameters.map((it) => [h("code", it.path), h("code", JSON.stringify(it.value)), it.layer])),
  ],
];
