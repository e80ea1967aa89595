import { h } from "../dom.js";
// The server generates this module from InstallationStates.
import MOST_URGENT_FIRST from "./state-order.js";

/** Each state has a symbol, so that colour is never the only sign. */
const LOOKS = {
  Applied: { symbol: "○", tone: "busy" },
  Applying: { symbol: "↻", tone: "busy" },
  Drifted: { symbol: "≠", tone: "warn" },
  Failed: { symbol: "✕", tone: "bad" },
  Healthy: { symbol: "✓", tone: "good" },
  Held: { symbol: "!", tone: "warn" },
  Paused: { symbol: "❚❚", tone: "idle" },
  Unknown: { symbol: "?", tone: "idle" },
  Unreachable: { symbol: "⊘", tone: "lost" },
  Waiting: { symbol: "…", tone: "idle" },
};

export const STATES = MOST_URGENT_FIRST.map((name, urgency) => ({ name, urgency, ...(LOOKS[name] ?? LOOKS.Unknown) }));

const BY_NAME = new Map(STATES.map((state) => [state.name, state]));

export const stateOf = (name) => BY_NAME.get(name) ?? BY_NAME.get("Unknown");

export const symbol = (state) => h(`span.symbol.${state.tone}`, { "aria-hidden": "true" }, state.symbol);

export const badge = (name) => h("span.state", symbol(stateOf(name)), name);

export const urgentFirst = (a, b) => stateOf(a.state).urgency - stateOf(b.state).urgency;
