import { h } from "../dom.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export const clock = (date) => CLOCK.format(date);

export const zone = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" }).formatToParts().find((part) => part.type === "timeZoneName").value;

/** In the reader's zone, with the day unless that is today. Links hold UTC. */
export function time(text) {
  const date = new Date(text);
  if (Number.isNaN(date.getTime())) return text;
  const today = date.toDateString() === new Date().toDateString();
  return h("time", { datetime: text, title: text }, !today && `${DAY.format(date)}, `, clock(date));
}

/** A field for one of the page's times. It takes effect when the reader is done with it. */
export function timeField(view, name, label) {
  const date = new Date(view.query[name]);
  const local = date.getTime() ? new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19) : "";
  const input = h("input", { type: "datetime-local", name, step: 1, value: local, "data-unset": !local });
  const before = input.value;
  const apply = () => {
    if (input.validity.valid && input.value !== before) view.go({ [name]: input.value && new Date(input.value).toISOString() });
  };
  input.addEventListener("blur", apply);
  input.addEventListener("keydown", (event) => event.key === "Enter" && input.reportValidity() && apply());
  return h("label", label, input);
}

/** Keeps a line current that says so if a page's query reaches back to records that Kafka has dropped. */
export function showKeptFrom(line, page) {
  line.hidden = !page.keptFrom;
  if (page.keptFrom && line.dataset.from !== page.keptFrom) {
    line.dataset.from = page.keptFrom;
    line.replaceChildren("Kafka has dropped older records: those before ", time(page.keptFrom), " may be missing.");
  }
}
