import { fill, h } from "../dom.js";
import { clusterLink, entryLink, link, to } from "../links.js";
import { diff } from "../parts/diff.js";
import { count, heading } from "../parts/layout.js";
import { showKeptFrom, time, timeField } from "../parts/time.js";
import { empty, loading, prose, refusal, sentence } from "../view.js";

const PAGE = 100;
const OUTCOMES = { Created: "good", Configured: "busy", Deleted: "warn", Failed: "bad", Unchanged: "idle", Superseded: "idle", DriftDetected: "warn", Approve: "lost", Rollback: "lost" };

const row = (it) =>
  h("tr",
    h("td", time(it.time)),
    h("td", h(`span.tag.${OUTCOMES[it.outcome ?? it.action] ?? "lost"}`, it.outcome ?? it.action)),
    h("td", clusterLink(it.cluster)),
    h("td", it.plugin && [link(to.installation(it.cluster, it.plugin, it.time), it.plugin), h("span.quiet", ` r${it.revision}`)]),
    h("td", it.object && entryLink(it)),
    h("td", it.changedBy),
    h("td.why", prose(it.reason), it.error && h("p.error", it.error), diff(it.diff, 0)));

/** The lines that `fleetstream audit -o json` prints. */
function downloadButton(view, filters) {
  const label = "Download JSON Lines";
  const button = h("button", { onclick: download }, label);
  async function download() {
    const lines = [];
    button.disabled = true;
    try {
      for (let page = { more: true }; page.more; ) {
        page = await view.get("audit", { ...filters, after: page.cursor, limit: 1_000 });
        lines.push(...page.records.map((record) => `${JSON.stringify(record)}\n`));
        button.textContent = `${count(lines.length, "record")}…`;
      }
      const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
      h("a", { href, download: "fleetstream-audit.jsonl" }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      button.textContent = label;
    } catch (error) {
      button.textContent = `Not downloaded: ${error.message}. Try again`;
    }
    button.disabled = false;
  }
  return button;
}

/** The newest on top. */
function records(view, filters, tail) {
  const element = h("div.panel", loading());
  const body = h("tbody");
  const older = h("button.more", { onclick: () => ((wantsOlder = true), hurry()) }, "Show older");
  const titles = ["Time", "Outcome", "Cluster", "Plugin", "Object", "Caused by", "Reason"];
  const list = h("div.card.scrolls", h("table.audit", h("thead", h("tr", titles.map((title) => h("th", { scope: "col" }, title)))), body));
  const back = (after) => view.get("audit", { ...filters, reverse: true, after, limit: PAGE });
  const dropped = h("p.quiet", { hidden: true });
  let wantsOlder = false;
  let oldest;
  let end;

  async function step() {
    // Asked without the tail too, so that a server that has gone is noticed.
    const page = oldest && (await view.get("audit", { ...filters, after: end, limit: tail.checked ? PAGE : 1 }));
    if (page && tail.checked) {
      body.prepend(...page.records.map(row).reverse());
      end = page.cursor;
      // A flood, or a long watch, starts the list over: it must have no gap, and not grow for ever.
      if (page.more || (page.records.length && body.children.length > 20 * PAGE)) oldest = undefined;
    }
    if (!oldest) {
      oldest = await back();
      end = oldest.end;
      fill(body, oldest.records.map(row));
    }
    if (wantsOlder) {
      oldest = await back(oldest.cursor);
      wantsOlder = false;
      body.append(...oldest.records.map(row));
    }
    older.hidden = !oldest.more;
    showKeptFrom(dropped, oldest);
    if (!body.children.length) fill(element, empty("No records", h("p", sentence(oldest.unknown ?? "each write that fits the filters appears here."))), dropped);
    else if (!list.isConnected) fill(element, list, older, dropped);
  }

  const hurry = view.poll(step, (error) => fill(element, refusal(error)), 1_000);
  return element;
}

export function audit(view) {
  const { cluster, plugin, outcome, since, until, paused } = view.query;
  const filters = { cluster, plugin, outcome, since, until };
  const onchange = ({ target }) => view.go({ [target.name]: target.value.trim() });
  const search = (name, label) => h("label", label, h("input", { type: "search", name, value: view.query[name], placeholder: "Any", size: 12, onchange }));
  const tail = h("input", { type: "checkbox", name: "tail", checked: !paused, onchange: () => view.remember({ paused: !tail.checked }) });
  return [
    heading(null, "Audit", h("label", tail, "Live tail"), downloadButton(view, filters)),
    h("div.controls.filters",
      search("cluster", "Cluster"),
      search("plugin", "Plugin"),
      h("label", "Outcome", h("select", { name: "outcome", onchange },
        h("option", { value: "" }, "Any"),
        Object.keys(OUTCOMES).map((name) => h("option", { selected: name === outcome }, name)))),
      timeField(view, "since", "Since"),
      timeField(view, "until", "Until")),
    records(view, filters, tail),
  ];
}
