import { h } from "../dom.js";
import { clusterLink, link, to } from "../links.js";
import { diff } from "../parts/diff.js";
import { explanation } from "../parts/explanation.js";
import { columns, heading, section } from "../parts/layout.js";
import { Scrubber } from "../parts/scrubber.js";
import { time } from "../parts/time.js";
import { timelineSection } from "../parts/timeline.js";
import { empty, loading } from "../view.js";

const VERSIONS = 200;

/** Lines that the version before did not have are marked. */
function manifest({ now, before, changes = [] }) {
  if (!now.yaml) return empty("It is gone", h("p", `${now.verb} at `, time(now.since), "."));
  const old = before && new Set(before.split("\n"));
  const isNew = (line) => old && !old.has(line) && !/^ {2}(resourceVersion|generation):/.test(line);
  return [
    before && diff(changes, 800),
    h("pre.manifest.card", { tabindex: 0 }, now.yaml.trimEnd().split("\n").map((line) => h(isNew(line) ? "mark" : "span", `${line}\n`))),
  ];
}

/** Turns the time of a write into that of the version which it made. */
function findWrite(view, scope) {
  const written = new Date(view.query.write).getTime();
  const off = (entry) => Math.abs(new Date(entry.time) - written);
  const side = (query) => view.get("history", { ...scope, ...query, all: true, limit: 20 });
  return view.panel(async () => {
    const pages = await Promise.all([side({ until: view.query.write, reverse: true }), side({ since: view.query.write })]);
    const ours = pages.flatMap((page) => page.entries).filter((it) => it.type === "Change" && it.changedBy === "fleetstream" && off(it) < 30_000);
    view.replace({ write: null, at: ours.sort((a, b) => off(a) - off(b))[0]?.time ?? view.query.write });
  }, loading);
}

export function object(view) {
  const { cluster, object: name, namespace } = view.query;
  if (!name) return empty("This link names no object", h("p", link(to.fleet(), "Go to the fleet")));
  const scope = { cluster, object: name, namespace };
  if (view.query.write) return findWrite(view, scope);
  const snapshot = (at) => view.get("history/object", { ...scope, at, yaml: true });
  const scrubber = new Scrubber(view.query.at, (at) => {
    view.remember({ at });
    content.refresh();
    why?.refresh();
  });

  const content = view.panel(async () => {
    const { version, previous } = scrubber.chosen;
    const [now, before] = await Promise.all([snapshot(view.query.at), previous && snapshot(previous.time)]);
    return { now, before: before?.yaml, changes: version?.diff };
  }, manifest);
  const why = cluster ? view.panel(() => view.get("explain", { ...scope, at: view.query.at }), explanation) : null;

  let newest;
  view.poll(async () => {
    const query = { ...scope, all: true, reverse: true };
    // The topics are indexed apart, so a version may turn up behind its write's record.
    const latest = (await view.get("history", { ...query, limit: 10 })).entries.map((entry) => entry.cursor).join();
    if (latest === newest) return;
    let page = await view.get("history", { ...query, limit: VERSIONS });
    // An old link to a busy object gets the versions that lead up to its time.
    if (page.more && new Date(view.query.at) < new Date(page.entries.at(-1).time)) {
      page = await view.get("history", { ...query, limit: VERSIONS, until: view.query.at });
    }
    newest = latest;
    scrubber.show(page.entries.filter((entry) => entry.type === "Change").reverse());
    content.refresh();
  }, () => scrubber.show([]));

  const [kind, bare] = name.split("/");
  return [
    heading([cluster ? clusterLink(cluster) : "Hub", kind.split(".")[0]], [namespace && `${namespace}/`, bare ?? "Object"]),
    scrubber.element,
    columns(section("Object", content), [why && section("Why", why), timelineSection(view, scope)]),
  ];
}
