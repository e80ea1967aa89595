import { h } from "../dom.js";
import { hunks } from "./lines.js";

const OPEN_UP_TO = 400;

/** A value is JSON, unless it was cut for its length. */
function spelt(json) {
  try {
    const value = JSON.parse(json);
    if (typeof value === "string") return value || '""';
    // Parsing would round a number of more than 15 digits.
    return /\d{16}/.test(json) ? json : JSON.stringify(value, null, 2);
  } catch {
    return json;
  }
}

/** "/spec/containers/0/image" becomes "spec.containers[0].image". */
const field = (pointer) =>
  pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))
    .map((step) => (/^[a-z_][\w-]*$/i.test(step) ? `.${step}` : `[${step}]`))
    .join("")
    .replace(/^\./, "") || "the whole object";

function change({ within, path, before, after }) {
  // Without their quotes, 1 and "1" would look the same.
  const spell = before != null && after != null && spelt(before) === spelt(after) ? String : spelt;
  return h("div.change",
    h("div.field", within && h("span.within", within), field(path)),
    before != null && after != null
      ? hunks(spell(before), spell(after))
      : h(before == null ? "ins" : "del", spell(before ?? after)));
}

/** A short diff is shown, and a long one is drawn when it is unfolded. */
export function diff(changes, openUpTo = OPEN_UP_TO) {
  if (!changes.length) return null;
  const draw = () => h("div.diff", changes.map(change));
  const whole = changes.length === 1 && !changes[0].path && !changes[0].within;
  if (!whole && JSON.stringify(changes).length <= openUpTo) return draw();
  const title = whole ? "The object" : changes.length === 1 ? field(changes[0].path) : `${changes.length} fields`;
  const folded = h("details", h("summary", title));
  folded.addEventListener("toggle", () => folded.append(draw()), { once: true });
  return folded;
}
