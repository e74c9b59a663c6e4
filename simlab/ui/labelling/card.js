// One row, with the buttons and keys that label it.
//
// A press is numbered and names the row on screen. Until the data say that the server has applied
// it, the card takes no other, so a press is never applied twice or to a row that was not seen.

const SHORTCUTS = { s: "skip", u: "undo" };
const WORD_GAP = 400; // ms within which a second letter shows that a name is being typed
const TOP_BAR = 60; // pixels

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addButton(parent, name, key, onclick) {
  const button = add(parent, "button", { type: "button", onclick });
  if (key) {
    add(button, "kbd", { textContent: key.toUpperCase(), ariaHidden: "true" });
    button.ariaKeyShortcuts = key;
  }
  add(button, "span", { textContent: name });
  return button;
}

function createCard(parent) {
  const client = Math.random().toString(36).slice(2);
  let data, send, choicesShown, firstLetter;
  let sent = 0;

  const card = add(parent, "div", { className: "simlab-label" });
  const choices = add(card, "div", { className: "choices" });
  const tools = add(card, "div", { className: "tools" });
  const form = add(tools, "form");
  const field = add(form, "input", { autocomplete: "off", maxLength: 200 });
  const submit = add(form, "button", { textContent: "Label" });
  const skip = addButton(tools, "Skip", "s", click({ action: "skip" }));
  const undo = addButton(tools, "Undo", "u", click({ action: "undo" }));
  const news = add(card, "p", { className: "news", role: "status" });
  const title = add(card, "h3", { ariaLive: "polite" });
  const cells = add(card, "dl", { tabIndex: 0, ariaLabel: "The row's columns" });

  const waiting = () => sent > (data.applied[client] ?? 0);
  const reveal = () => card.scrollIntoView({ block: "nearest" });

  function press(edit) {
    const row = edit.action === "undo" ? data.undo : data.row;
    if (waiting() || row === null) return;
    if (cells.getBoundingClientRect().bottom < TOP_BAR) return reveal(); // the row is out of sight
    send("press", { ...edit, client, number: ++sent, table: data.table, row });
    card.ariaBusy = field.readOnly = true;
  }

  // On a quick link, the second half of a double click would land on the next row.
  function click(edit) {
    return (event) => event.detail < 2 && press(edit);
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    if (field.value.trim()) press({ action: data.typed, text: field.value });
  };

  function shortcut(key) {
    const choice = data.choices.find((each) => each.key === key);
    if (choice) return { action: "choose", text: choice.name };
    return key in SHORTCUTS ? { action: SHORTCUTS[key] } : undefined;
  }

  // Where a class can be typed, a letter may start its name. One that is also a shortcut therefore
  // waits a moment, so that typing "sulphur" neither skips a row nor takes back a label.
  function typeOrPress(letter) {
    const edit = shortcut(letter.toLowerCase());
    if (edit && !firstLetter) {
      const timer = setTimeout(() => {
        firstLetter = undefined;
        press(edit);
      }, WORD_GAP);
      firstLetter = { letter, timer };
      return;
    }
    clearTimeout(firstLetter?.timer);
    field.value += (firstLetter?.letter ?? "") + letter;
    firstLetter = undefined;
    field.focus();
  }

  function onKey(event) {
    if (!card.isConnected) return document.body.removeEventListener("keydown", onKey, true);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    if (event.repeat) return card.contains(event.target) && key === "enter" && event.preventDefault();
    if (event.target === field && key === "escape") return field.blur();
    // No number starts with a letter, so the shortcuts also work in the empty field for one.
    const idle = event.target === field && data.typed === "number" && !field.value;
    if (!idle && event.target.closest("input:not([type=radio]), textarea, select, canvas, [contenteditable]")) return;
    const isText = /^\p{L}$/u.test(key) || (firstLetter && key.length === 1);
    if (isText && data.typed === "class" && data.row !== null) {
      if (!waiting()) typeOrPress(event.key);
    } else if (shortcut(key)) press(shortcut(key));
    else return;
    event.preventDefault();
    event.stopPropagation(); // Streamlit has shortcuts of its own
  }
  document.body.addEventListener("keydown", onKey, true);

  function showChoices() {
    // The buttons are kept while they are the same, so that one does not lose the focus.
    const wanted = JSON.stringify(data.choices);
    if (wanted === choicesShown) return;
    choicesShown = wanted;
    choices.replaceChildren();
    for (const { name, key, colour } of data.choices) {
      addButton(choices, name, key, click({ action: "choose", text: name })).style.borderLeftColor = colour;
    }
  }

  return (latest, setStateValue) => {
    const before = data;
    [data, send] = [latest, setStateValue];
    const moved = before?.row !== data.row || before?.table !== data.table;
    const done = data.row === null;
    card.ariaBusy = field.readOnly = waiting();
    showChoices();
    choices.hidden = done || !data.choices.length;
    form.hidden = done || !data.typed;
    field.ariaLabel = field.placeholder = data.prompt;
    field.disabled = submit.disabled = skip.disabled = done;
    undo.disabled = data.undo === null;
    news.textContent = data.news;
    news.classList.toggle("refused", data.refused);
    title.textContent = data.title;
    if (!moved && before.typed === data.typed) return;
    cells.replaceChildren();
    for (const [name, value] of data.cells) {
      const cell = add(cells, "div");
      add(cell, "dt", { textContent: name });
      add(cell, "dd", { textContent: value ?? "missing", className: value === null ? "gap" : "" });
    }
    if (before && card.getBoundingClientRect().top < TOP_BAR) reveal();
    field.value = "";
    // After a new class is named, a digit should choose a class, and not start another name.
    if (data.typed === "number" || !data.choices.length) field.focus({ preventScroll: true });
    else field.blur();
  };
}

export default function ({ parentElement, data, setStateValue }) {
  (parentElement.simlab ??= createCard(parentElement))(data, setStateValue);
}
