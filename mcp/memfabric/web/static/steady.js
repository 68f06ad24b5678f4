// Keeps a page steady through its forms: nothing moves under the finger, and nothing typed or ticked is lost.

const PRESS = "memfabric-press";
const SECOND_TAP_MS = 1000;
const FINGER_PX = 48;

// A form's answer is a new page. The row that was pressed stays where it was, and a row that has gone leaves a gap.

let lastClick;
const press = JSON.parse(sessionStorage.getItem(PRESS));
sessionStorage.removeItem(PRESS);

document.addEventListener("submit", ({ target: form, submitter, defaultPrevented }) => {
  if (defaultPrevented) return; // A script sends this form, and the page stays.
  const row = form.closest("[data-row]");
  const { top, height } = row?.getBoundingClientRect() ?? {};
  const place = row && { id: row.id, nextId: row.nextElementSibling?.id, top, height, path: location.pathname };
  const point = lastClick?.button === submitter ? lastClick : null;
  sessionStorage.setItem(PRESS, JSON.stringify({ x: point?.x, y: point?.y, row: place }));
});

function keepInPlace({ id, nextId, top, height }) {
  let row = document.getElementById(id);
  const next = document.getElementById(nextId);
  if (!row && next) {
    row = Object.assign(document.createElement("div"), { id, className: "gap muted" });
    row.textContent = document.querySelector("[data-deed]")?.textContent;
    next.before(row);
  }
  if (!row) return;
  row.style.minHeight = `${height}px`;
  scrollBy(0, row.getBoundingClientRect().top - top);
}

if (press?.row?.path === location.pathname) {
  keepInPlace(press.row);
  addEventListener("load", () => keepInPlace(press.row)); // The browser may have scrolled to the address's fragment.
}

// A quick server shows the next page between two taps, and the second would press whatever is there now.
const shownAt = performance.now();

document.addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("button, a");
    if (!control || !event.detail) return; // A key has no place on the screen.
    const isSamePlace = Math.hypot(event.clientX - press?.x, event.clientY - press?.y) < FINGER_PX;
    const isSecondTap = isSamePlace && performance.now() - shownAt < SECOND_TAP_MS;
    if (isSecondTap || (event.detail > 1 && control.matches("button"))) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      lastClick = { button: control, x: event.clientX, y: event.clientY };
    }
  },
  { capture: true },
);

// Text that waits in a field outlasts the page's other buttons. It is kept in this tab until it is sent or cleared.

for (const field of document.querySelectorAll("[data-draft]")) {
  const key = `memfabric-draft ${field.form.getAttribute("action")}`;
  field.value ||= sessionStorage.getItem(key) ?? "";
  field.addEventListener("input", () => (field.value ? sessionStorage.setItem(key, field.value) : sessionStorage.removeItem(key)));
  field.form.addEventListener("submit", () => sessionStorage.removeItem(key));
}

document.querySelector("[action='/sign-out']")?.addEventListener("submit", () => sessionStorage.clear());

// Going back from a preview finds the form as it was left. A tick goes by its value, since the list may have changed.

document.querySelectorAll("form[data-restore]").forEach((form, number) => {
  const left = history.state?.[number];
  for (const field of left ? form.querySelectorAll("input:not([type=hidden]), select") : []) {
    const values = left.filter(([name]) => name === field.name).map(([, value]) => value);
    if (field.type === "checkbox") field.checked = values.includes(field.value);
    else field.value = values[0] ?? field.value;
  }
  form.addEventListener("input", () => history.replaceState({ ...history.state, [number]: [...new FormData(form)] }, ""));
});
