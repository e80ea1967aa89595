import { h } from "../dom.js";

/** The most urgent first. Each has a symbol, so that colour is never the only sign. */
export const STATES = [
  { name: "Failed", symbol: "✕", tone: "bad" },
  { name: "Unreachable", symbol: "⊘", tone: "lost" },
  { name: "Held", symbol: "!", tone: "warn" },
  { name: "Drifted", symbol: "≠", tone: "warn" },
  { name: "Waiting", symbol: "…", tone: "idle" },
  { name: "Applying", symbol: "↻", tone: "busy" },
  { name: "Paused", symbol: "❚❚", tone: "idle" },
  { name: "Unknown", symbol: "?", tone: "idle" },
  { name: "Applied", symbol: "○", tone: "busy" },
  { name: "Healthy", symbol: "✓", tone: "good" },
].map((state, urgency) => ({ ...state, urgency }));

const BY_NAME = new Map(STATES.map((state) => [state.name, state]));

export const stateOf = (name) => BY_NAME.get(name) ?? BY_NAME.get("Unknown");

export const symbol = (state) => h(`span.symbol.${state.tone}`, { "aria-hidden": "true" }, state.symbol);

export const badge = (name) => h("span.state", symbol(stateOf(name)), name);

export const urgentFirst = (a, b) => stateOf(a.state).urgency - stateOf(b.state).urgency;
