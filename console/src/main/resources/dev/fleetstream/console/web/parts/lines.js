import { h } from "../dom.js";

const CONTEXT = 2;

/** [tag, line] for each line of both texts, by their longest common subsequence. The texts are short. */
function align(old, fresh) {
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      common[i][j] = old[i] === fresh[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const rows = [];
  for (let i = 0, j = 0; i < old.length || j < fresh.length; ) {
    if (old[i] === fresh[j]) {
      rows.push(["span", old[i++]]);
      j++;
    } else if (i < old.length && common[i + 1][j] === common[i][j]) {
      rows.push(["del", old[i++]]);
    } else {
      rows.push(["ins", fresh[j++]]);
    }
  }
  return rows;
}

/** The lines that differ, with a few around them. */
export function hunks(before, after) {
  const rows = align(before.split("\n"), after.split("\n"));
  const shown = rows.map((_, index) => rows.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(([tag]) => tag !== "span"));
  return rows.map(([tag, line], index) => (shown[index] ? h(tag, `${line}\n`) : shown[index - 1] !== false && h("span", "…")));
}
