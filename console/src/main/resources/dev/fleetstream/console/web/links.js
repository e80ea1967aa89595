import { queryOf } from "./api.js";
import { h } from "./dom.js";

// People keep these addresses in tickets and chats, so their form must not change.
const path = (parts, query = {}) => `#/${parts.map(encodeURIComponent).join("/")}${queryOf(query)}`;

export const to = {
  fleet: (query) => path([], query),
  plugin: (plugin) => path(["plugins", plugin]),
  cluster: (cluster) => path(["clusters", cluster]),
  installation: (cluster, plugin, at) => path(["clusters", cluster, "plugins", plugin], { at }),
  audit: (query) => path(["audit"], query),
  object(cluster, { apiVersion, kind, namespace, name }, moment) {
    const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
    return path(["object"], { cluster, object: `${kind}${group}/${name}`, namespace, ...moment });
  },
};

export const link = (href, ...children) => h("a", { href }, ...children);

export const clusterLink = (cluster) => link(to.cluster(cluster), cluster);

export const pluginLink = (plugin) => link(to.plugin(plugin), plugin);

export const objectLink = (cluster, object, moment) =>
  h("a.object", { href: to.object(cluster, object, moment) },
    h("span.kind", object.kind), " ", object.namespace && `${object.namespace}/`, object.name);

/** For an audit record or a timeline's entry. The version that a write made is recorded a moment before or after it. */
export const entryLink = ({ cluster, object, outcome, time }) =>
  objectLink(cluster, object, ["Created", "Configured", "Deleted"].includes(outcome) ? { write: time } : { at: time });
