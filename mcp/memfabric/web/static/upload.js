// Sends a file to import, and shows how far that has come.

const form = document.getElementById("upload");
const { file: chooser, pasted, into, source, force } = form.elements;
const [progress, stage, report] = ["progress", "stage", "report"].map((id) => document.getElementById(id));
const bar = progress.querySelector("progress");
const chosen = form.querySelector(".drop strong");
const invitation = chosen.textContent;
const LOST = "The connection was lost. The history shows whether the import went on, and it is safe to repeat.";

function show(text, done, total) {
  stage.textContent = text;
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}

function refusalIn(text, status) {
  try {
    return new Error(JSON.parse(text).error_description);
  } catch {
    return new Error(`A proxy in front of the server refused the upload (${status}). Check its size limit.`);
  }
}

// fetch() cannot tell how much of an upload has left.
function send(file, isList, isDryRun) {
  const options = {
    into: into.value.trim(),
    source: isList && chooser.files[0] ? "" : source.value.trim(), // Beside a file, a list is a source of its own.
    force: force.checked ? "1" : "",
    list: isList ? "1" : "",
    dry_run: isDryRun ? "1" : "",
  };
  const request = new XMLHttpRequest();
  const news = () => JSON.parse(request.responseText.split("\n").at(-2) ?? "{}");
  request.open("POST", `/import/file?${new URLSearchParams(options)}`);
  request.setRequestHeader("X-Form-Token", form.dataset.formToken);
  request.setRequestHeader("X-File-Name", encodeURIComponent(file.name));
  request.upload.onprogress = ({ loaded, total }) => {
    show(`Uploading: ${Math.floor((100 * loaded) / total)}%`, loaded, total);
  };
  request.onprogress = () => {
    if (request.status !== 200) return;
    const { done = 0, total } = news();
    const verb = isDryRun ? "Counting" : "Importing";
    show(total ? `${verb}: ${done} of ${total}` : `Checking the file: ${done} read`, done, total);
  };
  return new Promise((resolve, reject) => {
    request.onerror = () => reject(new Error(LOST));
    request.onload = () => {
      if (request.status !== 200) reject(refusalIn(request.responseText, request.status));
      else if (news().html) resolve(news().html);
      else reject(new Error(LOST));
    };
    request.send(file);
  });
}

async function upload(file, isList, isDryRun) {
  show("Checking the free space");
  const room = await fetch(`/import/room?size=${file.size}`);
  if (room.redirected) throw new Error("You have been signed out. Load this page again.");
  if (!room.ok) throw refusalIn(await room.text(), room.status);
  return send(file, isList, isDryRun);
}

function refuse(message) {
  const alert = { className: "banner bad", role: "alert", textContent: message };
  report.append(Object.assign(document.createElement("p"), alert));
}

function setBusy(isBusy) {
  form.querySelector("fieldset").disabled = isBusy;
  progress.hidden = !isBusy;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  report.replaceChildren();
  const list = pasted.value.trim() && new File([pasted.value], "pasted-memories.txt");
  const files = [chooser.files[0], list].filter(Boolean);
  if (!files.length) refuse("Choose a file, or paste a list.");
  setBusy(true);
  for (const file of files) {
    try {
      const html = await upload(file, file === list, event.submitter.name === "dry_run");
      report.insertAdjacentHTML("beforeend", html); // It is the server's own template, in which all text is escaped.
    } catch ({ message }) {
      refuse(message);
    }
  }
  setBusy(false);
  report.focus();
});

form.addEventListener("input", () => {
  chosen.textContent = chooser.files[0]?.name ?? invitation;
});
