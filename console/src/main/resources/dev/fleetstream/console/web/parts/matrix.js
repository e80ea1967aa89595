import { fill, h } from "../dom.js";
import { to } from "../links.js";

/** As in matrix.css. */
const ROW = 32;
const ROOMY_COLUMN = 130;
const SPARE_ROWS = 6;

/**
 * Clusters by plugins. Only the rows in view exist, so the size of the fleet does not matter.
 * It is one stop for the Tab key; column -1 holds the clusters' names.
 */
export class Matrix {
  #rows = [];
  #plugins = [];
  #drawn = new Map();
  #current = { cluster: null, column: -1 };
  #head = h("div.row.head", { role: "row", "aria-rowindex": 1 });
  #body = h("div.rows", { role: "rowgroup" });

  /** `pointedAt` hears of the cluster and the plugin under the pointer or the focus. */
  constructor(pointedAt) {
    const point = ({ target }) => target.place && pointedAt(target.place.cluster, this.#plugins[target.place.column]?.name);
    this.element = h("div.matrix.card", {
      role: "grid",
      "aria-label": "Clusters by plugins",
      onscroll: () => this.#draw(),
      onkeydown: (event) => this.#move(event),
      onpointerover: point,
      onfocusin: (event) => {
        this.#current = event.target.place ?? this.#current;
        this.#markTabStop();
        point(event);
      },
    }, this.#head, this.#body);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** Each row has a `name`, `labels`, a `problem` and `cells`, which are states or undefined. */
  show(rows, plugins) {
    if (JSON.stringify(plugins) !== JSON.stringify(this.#plugins)) {
      fill(this.#head,
        h("span.name", { role: "columnheader" }, "Cluster"),
        plugins.map(({ name, problem }) =>
          h("span.plugin", { role: "columnheader" },
            h(problem ? "a.error" : "a", { href: to.plugin(name), title: problem ? `${name}: ${problem}` : name }, problem && "✕ ", name))));
      this.#drawn.clear();
    }
    [this.#rows, this.#plugins] = [rows, plugins];
    this.element.classList.toggle("roomy", plugins.length * ROOMY_COLUMN <= Math.max(innerWidth - 300, 3 * ROOMY_COLUMN));
    this.element.ariaRowCount = rows.length + 1;
    this.#body.style.height = `${rows.length * ROW}px`;
    this.#draw();
  }

  #draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW) - SPARE_ROWS);
    const last = first + Math.ceil(innerHeight / ROW) + 2 * SPARE_ROWS;
    const hadFocus = this.#body.contains(document.activeElement);
    const drawn = new Map();
    this.#rows.forEach((row, index) => {
      if ((index < first || index > last) && row.name !== this.#current.cluster) return;
      const key = JSON.stringify([row.name, row.labels, row.problem, row.cells.map((state) => state?.name)]);
      const node = this.#drawn.get(key) ?? this.#row(row);
      node.style.top = `${index * ROW}px`;
      node.ariaRowIndex = index + 2;
      drawn.set(key, node);
    });
    this.#drawn = drawn;
    // Rows that stay are not touched, so that a click on one is not lost to a refresh.
    const nodes = [...drawn.values()];
    [...this.#body.children].filter((node) => !nodes.includes(node)).forEach((node) => node.remove());
    nodes.forEach((node, index) => this.#body.children[index] !== node && this.#body.insertBefore(node, this.#body.children[index]));
    const stop = this.#markTabStop();
    if (hadFocus && stop !== document.activeElement) stop?.focus({ preventScroll: true });
  }

  #row({ name, labels, problem, cells }) {
    const at = (column, element) => Object.assign(element, { place: { cluster: name, column }, tabIndex: -1 });
    const tags = Object.entries(labels).map(([key, value]) => `${key}=${value}`).join("  ");
    return h("div.row", { role: "row" },
      h("span.name", { role: "rowheader", title: problem ?? tags },
        at(-1, h(problem ? "a.error" : "a", { href: to.cluster(name) }, problem && "⊘ ", name)),
        h("small", tags)),
      cells.map((state, column) => {
        const plugin = this.#plugins[column].name;
        return at(column, h(`a.cell.${state?.tone ?? "none"}`, {
          role: "gridcell",
          href: to.installation(name, plugin),
          "aria-label": `${plugin} on ${name}: ${state?.name ?? "not installed"}`,
          "data-state": state?.name,
        }, state?.symbol ?? "·"));
      }));
  }

  #markTabStop() {
    const row = [...this.#body.children].find((node) => node.querySelector("a").place.cluster === this.#current.cluster);
    const cells = (row ?? this.#body.firstChild)?.querySelectorAll("a") ?? [];
    const stop = cells[Math.min(this.#current.column + 1, cells.length - 1)];
    this.#body.querySelectorAll('[tabindex="0"]').forEach((other) => (other.tabIndex = -1));
    if (stop) stop.tabIndex = 0;
    return stop;
  }

  #move(event) {
    const page = Math.floor((this.element.clientHeight - this.#head.offsetHeight) / ROW);
    const [down, right] = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: event.ctrlKey ? [-Infinity, 0] : [0, -Infinity],
      End: event.ctrlKey ? [Infinity, 0] : [0, Infinity],
    }[event.key] ?? [];
    const { place } = event.target;
    if (down === undefined || !place || event.altKey || event.metaKey) return;
    event.preventDefault();
    const within = (low, value, high) => Math.max(low, Math.min(value, high));
    const index = within(0, this.#rows.findIndex((row) => row.name === place.cluster) + down, this.#rows.length - 1);
    this.#current = { cluster: this.#rows[index].name, column: within(-1, place.column + right, this.#plugins.length - 1) };
    this.#draw();
    document.activeElement.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
