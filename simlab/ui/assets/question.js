// A question with its buttons and keys. It follows chart.js in one script.
//
// A press names the question that was on screen, and is resent until the data say that the server
// has taken it. Other presses are dropped until then, and until the next question has been in view
// for a moment, so that a double press never answers a question that nobody has seen.

const READING = 400; // ms for which a question is in view, with no press, before it takes an answer
const SLOW = 700; // ms after which the wait for the server is announced
const RESEND = 4000; // ms
const SCROLL_STEP = 90; // px
// Each action's label, its key as shown, and that key's name.
const ACTIONS = {
  left: ["B is more like A", "←", "ArrowLeft"],
  unsure: ["Can't tell", "S", "s"],
  right: ["C is more like A", "→", "ArrowRight"],
  undo: ["Undo", "U", "u"],
};
const TAKES_KEYS = "input:not([type=checkbox]), textarea, select, canvas, [role=tab], [role=radio], [role=slider]";
const OVERLAYS = "[role=dialog], [role=listbox], [role=menu]";

// Whether the middle of an element is within the window.
function inView(element) {
  const { top, height } = element.getBoundingClientRect();
  return top + height / 2 > 0 && top + height / 2 < innerHeight;
}

// On a keyboard with another alphabet, a letter is known by its key's place.
function keyName({ key, code }) {
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  return /^Key/.test(code) ? code.slice(3).toLowerCase() : key;
}

function createQuestion(parent, send) {
  const root = addElement(parent, "div", "simlab-question");
  const sheet = Object.assign(addElement(root, "div", "simlab-sheet"), { tabIndex: 0, role: "group", ariaLabel: "The three cases" });
  const more = addElement(root, "div", "simlab-more");
  const bar = addElement(root, "div", "simlab-answers");
  const status = Object.assign(addElement(root, "p", ""), { role: "status" });
  const client = Math.random().toString(36).slice(2);
  let latest, pending, undone, slowTimer, resendTimer;
  let count = 0;
  let quietSince = Infinity;

  const buttons = {};
  for (const [action, [label, shown, key]] of Object.entries(ACTIONS)) {
    const button = (buttons[action] = addButton(bar, label, "", (click) => click.detail < 2 && press(action, click)));
    Object.assign(addElement(button, "kbd", "", shown), { ariaHidden: true });
    button.dataset.action = action;
    button.ariaKeyShortcuts = key;
  }

  bar.onkeydown = (event) => event.repeat && event.key === "Enter" && event.preventDefault();

  // Many systems hide a scroll bar until it is used.
  function countHidden() {
    const { bottom } = sheet.getBoundingClientRect();
    const lines = [...sheet.querySelectorAll("tbody tr")].map((line) => line.getBoundingClientRect());
    const hidden = lines.filter(({ top, height }) => top + height / 2 > bottom).length;
    more.textContent = `↓ ${hidden.toLocaleString("en")} more`;
    more.hidden = !hidden;
  }
  sheet.onscroll = countHidden;
  new ResizeObserver(countHidden).observe(sheet);

  // The event's own time counts, since a busy browser may handle it long after it happened.
  function press(action, { timeStamp }) {
    if (pending || buttons[action].disabled) return;
    if (action !== "undo" && timeStamp - quietSince < READING) {
      quietSince = Math.max(quietSince, timeStamp);
      status.textContent = "That press was not counted, since this question had only just appeared.";
      return;
    }
    pending = { id: `${client} ${++count}`, action, stamp: latest.stamp, attempt: 0 };
    root.dataset.waiting = action;
    slowTimer = setTimeout(() => (status.textContent = "Waiting for the server. Further presses are not counted."), SLOW);
    resendTimer = setInterval(() => (root.isConnected ? send({ ...pending, attempt: ++pending.attempt }) : clearInterval(resendTimer)), RESEND);
    send({ ...pending });
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !root.isConnected || !inView(sheet)) return;
    const control = event.target.closest?.(TAKES_KEYS);
    if (event.target.closest?.(OVERLAYS) || (control && inView(control))) return;
    const key = keyName(event);
    const action = Object.keys(ACTIONS).find((name) => ACTIONS[name][2] === key);
    if (action) {
      control?.blur();
      if (!event.repeat) press(action, event);
    } else if (key === "ArrowDown" || key === "ArrowUp") {
      const before = sheet.scrollTop;
      sheet.scrollTop += key === "ArrowDown" ? SCROLL_STEP : -SCROLL_STEP;
      if (sheet.scrollTop === before) return; // the page scrolls instead
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }
  // This question takes the keys over from any that an earlier visit to the page left behind.
  window.removeEventListener("keydown", window.simlabQuestionKeys, true);
  window.addEventListener("keydown", (window.simlabQuestionKeys = onKey), true);

  return {
    update(data) {
      const before = latest;
      latest = data;
      if (undone !== data.stamp) undone = undefined;
      if (pending?.id === data.taken) {
        if (pending.action === "undo" && data.answers < before.answers) undone = data.stamp;
        pending = undefined;
        clearTimeout(slowTimer);
        clearInterval(resendTimer);
        delete root.dataset.waiting;
      }
      if (data.cases !== before?.cases) sheet.innerHTML = data.cases;
      if (data.stamp !== before?.stamp) {
        quietSince = Infinity;
        requestAnimationFrame(() => setTimeout(() => latest.stamp === data.stamp && (quietSince = performance.now())));
        if (data.reordered) sheet.scrollTop = 0;
      }
      countHidden();
      for (const action in buttons) buttons[action].disabled = action === "undo" ? !data.answers : !data.open;
      if (!pending) status.textContent = status.title = undone === data.stamp ? `Judgement ${data.answers + 1} was undone.` : data.status;
      root.dataset.answers = data.answers;
    },
  };
}

export default function ({ parentElement, data, setStateValue }) {
  const mounted = (parentElement.simlab ??= {});
  mounted.send = setStateValue;
  mounted.question ??= createQuestion(parentElement, (press) => mounted.send("press", press));
  mounted.question.update(data);
}
