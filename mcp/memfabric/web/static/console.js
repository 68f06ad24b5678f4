// What the console's pages add to plain forms and links, all of which work without it.

import "./origins.js";
import "./steady.js";

async function fetchPart(address, id, signal) {
  const response = await fetch(address, { signal });
  return new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
}

const live = document.querySelector("[data-live]");

async function keepLive() {
  const fresh = document.hidden ? null : await fetchPart(live.dataset.live, live.id).catch(() => null);
  if (fresh && fresh.innerHTML !== live.innerHTML) live.replaceChildren(...fresh.childNodes);
  setTimeout(keepLive, 2000);
}

if (live) setTimeout(keepLive, 2000);

const search = document.querySelector(".search [type=search]");
let pause, lastSearch;

async function showResults() {
  lastSearch?.abort();
  lastSearch = new AbortController();
  const query = new URLSearchParams([...new FormData(search.form)].filter(([, value]) => value.trim()));
  const address = search.form.action + (query.size ? `?${query}` : "");
  try {
    const results = await fetchPart(address, "results", lastSearch.signal);
    if (!results) return location.assign(address); // Signed out, or refused: that page says which.
    document.getElementById("results").replaceWith(results);
    document.getElementById("found").textContent = results.querySelector("[data-count]")?.textContent;
    history.replaceState(null, "", address);
  } catch (error) {
    if (error.name === "AbortError") return;
    document.getElementById("results").textContent = "The server did not answer. Press Enter to try again.";
  }
}

search?.addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(showResults, 120);
});

document.addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey;
  if (event.key === "Enter" && hasModifier && event.target.matches("textarea")) {
    event.target.form?.querySelector("button").click();
  } else if (event.key === "/" && !hasModifier && search && !event.target.matches("input, textarea")) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});

document.addEventListener("click", async (event) => {
  const { target } = event;
  if (target.dataset.confirm && !confirm(target.dataset.confirm)) event.preventDefault();
  const dismiss = target.closest("[data-dismiss]");
  if (dismiss) {
    event.preventDefault();
    history.replaceState(history.state, "", dismiss.href);
    dismiss.parentElement.remove();
  }
  if (target.matches("[data-copy]")) {
    const code = target.previousElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy"), 2000);
    } catch {
      getSelection().selectAllChildren(code); // Over plain http there is no clipboard to write to.
    }
  }
});

const editor = document.querySelector(".editor textarea");
let isSaving = false;
editor?.form.addEventListener("submit", () => (isSaving = true));
editor?.addEventListener("input", () => (isSaving = false));
addEventListener("beforeunload", (event) => {
  if (!editor || isSaving) return;
  if (editor.value !== editor.defaultValue || "unsaved" in editor.dataset) event.preventDefault();
});
