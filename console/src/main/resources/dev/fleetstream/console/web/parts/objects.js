import { h } from "../dom.js";
import { objectLink } from "../links.js";
import { empty } from "../view.js";

const PAGE = 50;

/** The objects that history knows on a cluster, or of one plugin there. */
export function objects(view, scope) {
  let skip = 0;
  let name = "";
  const turn = (label, by) => h("button", { onclick: () => ((skip += by), panel.refresh()) }, label);
  const panel = view.panel(
    () => view.get("objects", { ...scope, name, skip, limit: PAGE }),
    (answer) => [
      answer.objects.length === 0
        ? empty("No objects", h("p", name ? "None has such a name." : "Those that plugins create or hooks watch appear here."))
        : h("ul.list.card", answer.objects.map((it) =>
            h("li", objectLink(scope.cluster, it.object), !it.exists && h("span.quiet", " absent")))),
      h("div.controls", skip > 0 && turn("Previous", -PAGE), answer.more && turn("Next", PAGE)),
    ],
  );
  const find = ({ target }) => {
    [name, skip] = [target.value.trim(), 0];
    panel.refresh();
  };
  return [h("input.wide", { type: "search", placeholder: "Find by name", "aria-label": "Find an object by name", oninput: find }), panel];
}
