import { h } from "../dom.js";
import { clusterLink } from "../links.js";
import { diff } from "../parts/diff.js";
import { explanation } from "../parts/explanation.js";
import { columns, heading, section } from "../parts/layout.js";
import { Scrubber } from "../parts/scrubber.js";
import { time } from "../parts/time.js";
import { timelineSection } from "../parts/timeline.js";
import { empty } from "../view.js";

const VERSIONS = 200;

/** Lines that the version before did not have are marked. */
function manifest({ now, before, changes = [] }) {
  if (!now.yaml) return empty("It did not exist", h("p", `${now.verb} at `, time(now.since), "."));
  const old = before && new Set(before.split("\n"));
  const isNew = (line) => old && !old.has(line) && !/^ {2}(resourceVersion|generation):/.test(line);
  return [
    before && diff(changes, 800),
    h("pre.manifest.card", { tabindex: 0 }, now.yaml.trimEnd().split("\n").map((line) => h(isNew(line) ? "mark" : "span", `${line}\n`))),
  ];
}

export function object(view) {
  const { cluster, object: name = "", namespace } = view.query;
  const scope = { cluster, object: name, namespace };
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
    const { cursor } = await view.get("history", { ...query, limit: 1 });
    if (cursor === newest) return;
    let page = await view.get("history", { ...query, limit: VERSIONS });
    // An old link to a busy object gets the versions that lead up to its time.
    if (page.more && new Date(view.query.at) < new Date(page.entries.at(-1).time)) {
      page = await view.get("history", { ...query, limit: VERSIONS, until: view.query.at });
    }
    newest = cursor;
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
