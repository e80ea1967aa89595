const TERM = /([^\s,=!()]+)\s+(in|notin)\s*\(([^)]*)\)?|([^\s,=!]+)\s*(!=|==?)\s*([^\s,]*)|(!?)([^\s,]+)/g;

function test([, setKey, within, values, key, operator, value, not, word]) {
  if (setKey) return ({ labels }) => values.split(",").some((each) => each.trim() === labels[setKey]) === (within === "in");
  if (key) return ({ labels }) => (labels[key] === value) === (operator !== "!=");
  if (not) return ({ labels }) => !Object.hasOwn(labels, word);
  return ({ name, labels }) => Object.hasOwn(labels, word) || name.includes(word.toLowerCase());
}

/** A label selector as kubectl takes it, in which a bare word may also be a part of a name. */
export function selector(text = "") {
  const terms = [...text.matchAll(TERM)].map(test);
  return (cluster) => terms.every((holds) => holds(cluster));
}
