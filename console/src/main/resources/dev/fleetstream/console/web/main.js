import { token } from "./api.js";
import { fill, h } from "./dom.js";
import { link, to } from "./links.js";
import { copyButton } from "./parts/copy.js";
import { clock, zone } from "./parts/time.js";
import { empty, sentence, View } from "./view.js";
import { audit } from "./views/audit.js";
import { changes } from "./views/changes.js";
import { cluster } from "./views/cluster.js";
import { fleet } from "./views/fleet.js";
import { installation } from "./views/installation.js";
import { object } from "./views/object.js";
import { plugin } from "./views/plugin.js";
import { signIn } from "./views/sign-in.js";

const ROUTES = [
  [/^$/, fleet],
  [/^changes$/, changes],
  [/^audit$/, audit],
  [/^object$/, object],
  [/^plugins\/([\w.-]+)$/, plugin],
  [/^clusters\/([\w.-]+)$/, cluster],
  [/^clusters\/([\w.-]+)\/plugins\/([\w.-]+)$/, installation],
  [/^/, () => empty("There is no such page", h("p", link(to.fleet(), "Go to the fleet")))],
];
const THEME = "fleetstream.theme";

const main = document.querySelector("main");
const part = (id) => document.getElementById(id);
let view;
let lastContact;

const shell = {
  contact(error) {
    if (!error) lastContact = new Date();
    const known = lastContact ? ` This is how things stood at ${clock(lastContact)}.` : "";
    setText(part("outage"), error ? `${sentence(error.message)}.${known} Trying again.` : "");
    setText(part("contact"), error ? "Disconnected" : `Connected · ${zone}`);
    part("outage").hidden = !error;
    document.body.classList.toggle("disconnected", Boolean(error));
  },
  login(error) {
    view.leave();
    shell.contact();
    setText(part("contact"), "");
    fill(main, signIn(error, show));
    main.querySelector("input").focus();
  },
};

/** A screen reader announces every write to a live region, even of the same text. */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function show() {
  view?.leave();
  const [, path, query] = location.hash.match(/^#?\/?([^?]*?)\/?(?:\?(.*))?$/s);
  const [pattern, page] = ROUTES.find(([each]) => each.test(path));
  const focused = document.activeElement.name;
  view = new View(query, shell);
  fill(main, page(view, ...path.match(pattern).slice(1)));
  document.title = [main.querySelector("h1")?.textContent, "Fleetstream"].filter(Boolean).join(" · ");
  for (const tab of document.querySelectorAll("#bar nav a")) {
    tab.ariaCurrent = tab.hash === `#/${path}` ? "page" : null;
  }
  fill(part("tools"),
    copyButton("Copy link", () => location.href),
    h("button", { onclick: switchTheme }, "Light / dark"),
    token.get() && h("button", { onclick: signOut }, "Sign out"));
  scrollTo(0, 0);
  ((focused && main.querySelector(`[name="${focused}"]`)) || main).focus({ preventScroll: true });
}

function signOut() {
  token.forget();
  show();
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  localStorage.setItem(THEME, style.colorScheme);
}

addEventListener("keydown", (event) => {
  const filter = main.querySelector("input[type=search]");
  if (event.key === "/" && filter && !event.target.matches("input:not([type=range], [type=checkbox])")) {
    event.preventDefault();
    filter.focus();
  }
});
addEventListener("hashchange", show);
document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
token.takeFromAddress();
show();
