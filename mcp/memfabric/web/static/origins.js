// The editor hides entries' ids. So that each entry keeps its own, this records which line of the opened text every
// character comes from. console/hidden_ids.py reads the record.

const NEW = -1;
const editor = document.querySelector(".editor textarea");
const record = editor?.form.elements.origins;

let text, origins;
let editStart = Infinity;

function begin() {
  text = editor.defaultValue;
  // After a refusal, the page has the text as it was sent, and the record that came with it.
  const sent = "unsaved" in editor.dataset ? record.value.split(",") : null;
  origins = text.split("\n").flatMap((line, number) => {
    const origin = sent ? Number(sent[number] || NEW) : number;
    return [...Array(line.length).fill(origin), NEW];
  });
}

// An edit replaces one stretch. Where repeated text leaves a doubt, the selection before it and after it says which.
function follow(firstChanged = Infinity, lastChanged = 0) {
  const now = editor.value;
  const shorter = Math.min(text.length, now.length);
  let after = 0;
  while (after < Math.min(shorter, now.length - lastChanged) && text.at(-1 - after) === now.at(-1 - after)) after++;
  let before = 0;
  while (before < Math.min(shorter - after, firstChanged) && text[before] === now[before]) before++;
  const typed = Array(now.length - before - after).fill(NEW);
  origins = origins.slice(0, before).concat(typed, origins.slice(text.length - after, text.length));
  text = now;
}

function originOfEachLine() {
  let end = -1;
  return text.split("\n").map((line) => {
    const start = end + 1;
    end = start + line.length;
    return origins.slice(start, end).find((origin) => origin !== NEW) ?? "";
  });
}

if (editor) {
  begin();
  editor.addEventListener("beforeinput", ({ inputType }) => {
    follow(); // The browser may have restored the text since the last edit.
    editStart = inputType.startsWith("history") ? Infinity : editor.selectionStart;
  });
  editor.addEventListener("input", () => follow(editStart, editor.selectionEnd));
  editor.form.addEventListener("formdata", ({ formData }) => {
    follow();
    formData.set("origins", originOfEachLine().join(","));
  });
}
