import { ApiError, get, queryOf } from "./api.js";
import { fill, h } from "./dom.js";

const REFRESH = 2_000;

/** One visit to a page. Its requests and polls end when the reader leaves. */
export class View {
  #leaving = new AbortController();
  #outages = new Map();
  #shell;

  /** The shell hears of contact(error or undefined) and of login(error). */
  constructor(query, shell) {
    this.query = Object.fromEntries(new URLSearchParams(query));
    this.#shell = shell;
  }

  get signal() {
    return this.#leaving.signal;
  }

  leave() {
    this.#leaving.abort();
  }

  get(route, query = {}) {
    return get(route, query, this.signal);
  }

  /** Keeps the address in step with the page's controls. */
  remember(changes) {
    Object.assign(this.query, changes);
    history.replaceState(null, "", this.#address());
  }

  /** The same, and draws the page anew. */
  go(changes) {
    location.hash = this.#address(changes);
  }

  /** The same, and Back does not return here. */
  replace(changes) {
    location.replace(this.#address(changes));
  }

  #address(changes) {
    return (location.hash.split("?")[0] || "#/") + queryOf({ ...this.query, ...changes });
  }

  /**
   * Runs a step now, and again and again while the tab is visible. A fault that may pass leaves the
   * page as it is; any other goes to `refused`. Returns a function that brings the next run forward.
   */
  poll(step, refused, every = REFRESH) {
    let wake = () => {};
    let hurried = false;
    const loop = async () => {
      while (!this.signal.aborted) {
        hurried = false;
        await this.#attempt(step, refused);
        do {
          if (hurried) break;
          await new Promise((resolve) => setTimeout((wake = resolve), every));
        } while (document.hidden && !this.signal.aborted);
      }
    };
    loop();
    return () => {
      hurried = true;
      wake();
    };
  }

  /** A part of the page that is drawn again whenever its answer changes. */
  panel(load, draw) {
    const element = h("div.panel", loading());
    let shown = null;
    const show = (key, content) => {
      if (key !== shown) fill(element, content());
      shown = key;
    };
    element.refresh = this.poll(
      async () => {
        const answer = await load();
        show(JSON.stringify(answer), () => draw(answer));
      },
      (error) => show(error.message, () => refusal(error)),
    );
    return element;
  }

  async #attempt(step, refused) {
    try {
      await step();
      this.#outages.delete(step);
    } catch (error) {
      if (this.signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      if (error.needsLogin) return this.#shell.login(error);
      if (error.mayPass) {
        this.#outages.set(step, error);
      } else {
        this.#outages.delete(step);
        refused(error);
      }
    }
    if (!this.signal.aborted) this.#shell.contact([...this.#outages.values()][0]);
  }
}

export const loading = () =>
  h("div.loading", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

export const empty = (title, ...advice) => h("div.empty", h("strong", title), advice);

export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** A message, with what it has in backticks as code. */
export const prose = (words) => sentence(words).split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

/** "StatusChanged" becomes "Status changed". */
export const spaced = (code) => code.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

export const refusal = (error) => empty("Nothing to show", h("p", sentence(error.message)));
