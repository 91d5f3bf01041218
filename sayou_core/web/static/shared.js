export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function url(page, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return document.documentElement.dataset.base + page + (query.size ? `?${query}` : "");
}

/** Creates an element. Strings become text nodes, so a note's content cannot inject markup. */
export function make(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

export function notify(text, isWarning = false) {
  one("#notice").replaceChildren(make("p", { className: isWarning ? "warn" : "" }, text));
}

/** `fetch`, with failures as errors that say what to do. `accepted` statuses are not failures. */
export async function request(address, options = {}, accepted = []) {
  let response;
  try {
    response = await fetch(address, { headers: { accept: "application/json" }, ...options });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The console does not answer. Start sayou web again, and open its new address.");
  }
  const isJson = response.headers.get("content-type") === "application/json";
  if (response.ok || (accepted.includes(response.status) && !isJson)) return response;
  if (isJson) throw new Error((await response.json()).error);
  if (response.status === 403) throw new Error("The console was restarted. Open its new address.");
  throw new Error(`The console failed with status ${response.status}. See its terminal.`);
}
