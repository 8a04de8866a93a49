// The component that shows a template's HTML. It hands React the elements, so that focus and scrolling survive.
import { edit, resend } from "./gate.js";

function toReact(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.textContent;
  const { style, value, selected, autofocus, ...attributes } = Object.fromEntries([...node.attributes].map((each) => [each.name, each.value]));
  const props = { ...attributes, disabled: node.disabled, autoFocus: node.autofocus, style: style && { color: node.style.color, textAlign: node.style.textAlign } };
  if (!node.matches("input, select")) props.value = value;
  // What the person is typing or dragging stays as it is.
  else props.ref = (field) => void (field && !field.matches("input:focus, input:active") && (field.value = node.value));
  return React.createElement(node.localName, props, ...[...node.childNodes].map(toReact));
}

export function Panel({ id, className, markup = "" }) {
  // An input's `data-value` says which parameter or option it sets.
  function sendInput({ type, target }) {
    const manner = target.type === "range" ? "moving" : "atPause" in target.dataset ? "typing" : null;
    if (!target.dataset.edit || (type === "input") !== Boolean(manner)) return;
    resend(id);
    edit(target.dataset.edit, [JSON.parse(target.dataset.value), target.value], manner);
  }
  const ref = (panel) => void (panel && (panel.oninput = panel.onchange = sendInput));
  const onSubmit = ({ target }) => target.reset(); // Enter has used the text, and the next one starts afresh.
  const { content } = Object.assign(document.createElement("template"), { innerHTML: markup.trim() });
  return React.createElement("div", { id, className, ref, onSubmit }, ...[...content.childNodes].map(toReact));
}
