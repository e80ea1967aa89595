import { fill, h } from "../dom.js";
import { time } from "./time.js";

const LEGEND = { busy: "Our write", warn: "Someone else", idle: "Status" };

/** A slider with a stop for each version of an object, and a last one for now. */
export class Scrubber {
  #versions = [];
  #at;
  #caption = h("p.caption");
  #ticks = h("div.ticks", { "aria-hidden": "true" });
  #ends = h("div.ends.quiet");
  #slider = h("input", { type: "range", min: 0, max: 0, "aria-label": "Time" });

  /** `moved` hears of the chosen time, which is undefined for now. */
  constructor(at, moved) {
    this.#at = at;
    this.#slider.addEventListener("input", () => {
      this.#at = this.#versions[this.#slider.value]?.time;
      this.#describe();
      moved(this.#at);
    });
    this.element = h("div.scrubber.card", this.#caption, this.#ticks, this.#slider, this.#ends);
  }

  /** The version that stands at the chosen time, and the one before. */
  get chosen() {
    const index = this.#at ? this.#versions.findLastIndex((it) => new Date(it.time) <= new Date(this.#at)) : this.#versions.length - 1;
    return { index, version: this.#versions[index], previous: this.#versions[index - 1] };
  }

  /** Entries of a timeline, the oldest first. */
  show(entries) {
    // A time is all that a link holds, so of the versions within one millisecond the last counts.
    this.#versions = [...new Map(entries.map((entry) => [entry.time, entry])).values()];
    const tone = (it) => (it.verb === "StatusChanged" || it.verb === "Seen" ? "idle" : it.changedBy === "fleetstream" ? "busy" : "warn");
    fill(this.#ticks, this.#versions.map((it) => h(`i.${tone(it)}`)), h("i.now"));
    fill(this.#ends, h("span", this.#versions[0] && time(this.#versions[0].time)), h("span.legend", Object.entries(LEGEND).map(([kind, words]) => h(`span.${kind}`, words))), h("span", "Now"));
    this.#slider.max = this.#versions.length;
    this.#slider.value = this.#at ? this.chosen.index : this.#versions.length;
    this.element.hidden = !this.#versions.length;
    this.#describe();
  }

  #describe() {
    const { index, version } = this.chosen;
    fill(this.#caption,
      h("strong", this.#at ? ["As it was at ", time(this.#at)] : "As it is now"),
      version && h("span.quiet",
        `Version ${index + 1} of ${this.#versions.length}: ${version.verb === "StatusChanged" ? "status changed" : version.verb.toLowerCase()}`,
        version.changedBy && [" by ", h("b", version.changedBy)]));
    this.#slider.ariaValueText = [...this.#caption.children].map((part) => part.textContent).join(". ");
  }
}
