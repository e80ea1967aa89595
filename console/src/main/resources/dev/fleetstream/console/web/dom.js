/**
 * Makes an element from "tag.class.class". Children that are strings become text, never markup.
 * Attributes that start with "on" are listeners; absent and false ones are left out.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. A link or button that had the focus hands it to its successor. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused && focused !== document.activeElement) {
    const heir = focused.isConnected
      ? focused
      : [...element.querySelectorAll("a, button, summary")].find((it) => it.isEqualNode(focused));
    heir?.focus({ preventScroll: true });
  }
  return element;
}
