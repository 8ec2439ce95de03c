// Makes and finds the elements of a page. Every page uses this file, and it takes nothing from
// the others.
//
// A page's scripts are joined into one module, in the order that the Python which writes the page
// gives. So there are no imports: each file lists what it takes in `global` comments, and what it
// gives in an `exported` comment. ESLint checks both.

/* exported byId, html, svg, mathml, button */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const MATHML_NAMESPACE = "http://www.w3.org/1998/Math/MathML";

/** Return the element that has this id, or null. */
function byId(id) {
  return document.getElementById(id);
}

/**
 * Make an HTML element.
 *
 * @param {string} tag
 * @param {Object} attributes
 * @param {...*} children Nodes, strings or arrays of them. A string becomes a text node, so a
 *   user's text is never parsed as HTML. A child that is falsy, other than 0, is left out, so an
 *   optional one can be written as `condition && child`.
 */
function html(tag, attributes, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

/** Make an SVG element, from the same arguments as `html`. */
function svg(tag, attributes, ...children) {
  return fillElement(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
}

/** Make a MathML element, from the same arguments as `html`. */
function mathml(tag, attributes, ...children) {
  return fillElement(document.createElementNS(MATHML_NAMESPACE, tag), attributes, children);
}

/** Make a button that calls `action` when it is pressed. */
function button(content, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, content);
  element.addEventListener("click", action);
  return element;
}

function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, value);
  }
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  element.append(...present);
  return element;
}
