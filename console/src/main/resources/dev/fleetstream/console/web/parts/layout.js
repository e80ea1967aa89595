import { h } from "../dom.js";
import { link, to } from "../links.js";
import { prose } from "../view.js";

/** The trail leads from the fleet to this page. */
export const heading = (trail, title, ...actions) =>
  h("div.heading",
    h("div",
      trail && h("nav.trail", { "aria-label": "Trail" }, link(to.fleet(), "Fleet"), trail.map((step) => h("span", step))),
      h("h1", title)),
    h("div.controls", actions));

export const section = (title, ...content) => h("section", h("h2", title), content);

export const columns = (left, right) => h("div.columns", h("div", left), h("div", right));

export const notice = (tone, words, ...more) => h(`div.notice.${tone}`, h("p", prose(words)), more);

export const table = (titles, rows) =>
  h("div.card.scrolls",
    h("table",
      h("thead", h("tr", titles.map((title) => h("th", { scope: "col" }, title)))),
      h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", [cell])))))));

export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
