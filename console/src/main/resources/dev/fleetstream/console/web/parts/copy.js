import { h } from "../dom.js";

export function copyButton(label, text) {
  const button = h("button", { type: "button", "aria-live": "polite", onclick: copy }, label);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), 1_500);
    } catch {
      // Browsers offer the clipboard only over HTTPS and on loopback.
      prompt("Copy this:", text());
    }
  }
  return button;
}

const quoted = (word) => (/^[\w.,/:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A command to paste into a shell. */
export function command(...words) {
  const text = ["fleetstream", ...words].map(String).map(quoted).join(" ");
  return h("div.command", h("code", text), copyButton("Copy", () => text));
}
