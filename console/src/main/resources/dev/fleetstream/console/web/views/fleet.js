import { fill, h } from "../dom.js";
import { link } from "../links.js";
import { command } from "../parts/copy.js";
import { count, heading } from "../parts/layout.js";
import { Matrix } from "../parts/matrix.js";
import { badge, stateOf, STATES, symbol } from "../parts/states.js";
import { timeline } from "../parts/timeline.js";
import { empty, loading, refusal, sentence } from "../view.js";

/** A fleet of up to this many clusters leaves room for its latest changes. */
const SMALL = 10;
const HINT = "Point at a cell, or move with the arrow keys, to read its message. Enter explains it.";

/** "env=prod ring!=canary !legacy east": all terms must hold. A bare word is a label's key, or part of a name. */
function selector(text = "") {
  const terms = text.replace(/\s*(!=|==?)\s*/g, "$1").split(/[\s,]+/).filter(Boolean).map((term) => {
    const [, key, operator, value] = term.match(/^(.*?)(!=|==?)(.*)$/) ?? [];
    if (operator) return ({ labels }) => (labels[key] === value) === (operator !== "!=");
    if (term.startsWith("!")) return ({ labels }) => !Object.hasOwn(labels, term.slice(1));
    return ({ name, labels }) => Object.hasOwn(labels, term) || name.includes(term.toLowerCase());
  });
  return (cluster) => terms.every((holds) => holds(cluster));
}

/** How many of a row's cells are in each state, the most urgent state first. */
function tally(cells) {
  const counts = STATES.map(() => 0);
  cells.forEach((state) => state && counts[state.urgency]++);
  return counts;
}

function failuresFirst(a, b) {
  const differs = STATES.find(({ name, urgency }) => name !== "Healthy" && a.counts[urgency] !== b.counts[urgency]);
  return differs
    ? b.counts[differs.urgency] - a.counts[differs.urgency]
    : Boolean(b.problem) - Boolean(a.problem) || a.order - b.order;
}

const noClusters = () =>
  empty("No clusters yet", h("p", "Add the first one, and it appears here."), command("cluster", "add", "east", "--from-context", "east"));

export function fleet(view) {
  const size = h("span.quiet");
  const chips = h("div.chips", { role: "group", "aria-label": "Filter by state" });
  const content = h("div.panel", loading());
  const detail = h("p.detail", HINT);
  const matrix = new Matrix((cluster, plugin) => {
    pointed = plugin && { cluster, plugin };
    describe();
  });
  const latest = h("section.latest");
  let answer;
  let seen;
  let pointed;

  const filter = (changes) => {
    view.remember(changes);
    matrix.element.scrollTop = 0;
    if (answer) draw();
  };

  function draw() {
    const wanted = new Set(view.query.state?.split(",").filter(Boolean));
    const part = view.query.plugins?.trim().toLowerCase() ?? "";
    const columns = [...answer.plugins.keys()].filter((column) => answer.plugins[column].name.includes(part));
    const matching = answer.clusters.filter(selector(view.query.clusters)).map((cluster, order) => {
      const cells = columns.map((column) => answer.legend[cluster.states[column]]).map((name) => name && stateOf(name));
      return { ...cluster, order, cells, counts: tally(cells) };
    });
    const rows = matching.filter((row) => !wanted.size || row.cells.some((state) => wanted.has(state?.name))).sort(failuresFirst);

    drawChips(tally(matching.flatMap((row) => row.cells)), wanted);
    const some = rows.length < answer.clusters.length ? `${rows.length.toLocaleString()} of ` : "";
    size.textContent = `${some}${count(answer.clusters.length, "cluster")}, ${count(columns.length, "plugin")}`;
    if (!answer.clusters.length) return fill(content, noClusters());
    if (!rows.length) return fill(content, empty("No cluster matches", h("p", h("a", { href: "#/" }, "Clear the filters"))));
    if (!matrix.element.isConnected) fill(content, matrix.element, detail);
    matrix.show(rows, columns.map((column) => answer.plugins[column]));
  }

  function drawChips(totals, wanted) {
    const toggle = (name) => {
      if (!wanted.delete(name)) wanted.add(name);
      filter({ state: [...wanted].join(",") });
    };
    const focused = chips.contains(document.activeElement) && document.activeElement.value;
    fill(chips, STATES.filter(({ name, urgency }) => totals[urgency] || wanted.has(name)).map((state) =>
      h("button.chip", { value: state.name, "aria-pressed": String(wanted.has(state.name)), onclick: () => toggle(state.name) },
        symbol(state), h("b", totals[state.urgency].toLocaleString()), state.name)));
    if (focused) chips.querySelector(`[value=${focused}]`)?.focus();
  }

  view.poll(async () => {
    answer = await view.get("fleet");
    if (answer.version !== seen) draw();
    seen = answer.version;
    latest.hidden = !answer.clusters.length || answer.clusters.length > SMALL;
    if (!latest.hidden && !latest.firstChild) {
      fill(latest, h("div.caption-row", h("h2", "Latest changes"), link("#/changes", "All changes")), timeline(view, { limit: 5 }));
    }
  }, (error) => fill(content, refusal(error)), 1_000);

  const describe = view.poll(async () => {
    const asked = pointed;
    if (!asked) return fill(detail, HINT);
    const [it] = (await view.get("status", asked)).installations;
    fill(detail,
      h("strong", `${asked.plugin} on ${asked.cluster}`),
      it ? [badge(it.state), h("span", `Revision ${it.revision}. ${sentence(it.message)}`)] : h("span", "Not installed. Enter or a click says why."));
  }, (error) => fill(detail, error.message));

  const search = (name, label, placeholder) =>
    h("input", { type: "search", name, placeholder, "aria-label": label, value: view.query[name], oninput: ({ target }) => filter({ [name]: target.value }) });

  return h("div.fleet",
    heading(null, "Fleet", size,
      search("clusters", "Filter clusters by name or label", "Cluster or label=value"),
      search("plugins", "Filter plugins by name", "Plugin")),
    chips,
    content,
    latest);
}
