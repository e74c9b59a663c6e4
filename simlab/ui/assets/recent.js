// The links to this browser's studies and exercises. They are kept in the browser, because the
// server must not be able to list anyone's work.

const STORAGE = "simlab.recent";

function recall() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE)) ?? [];
  } catch {
    return [];
  }
}

function address({ key, page = "" }) {
  return `./${page}?${page === "classroom" ? "teacher" : "study"}=${key}`;
}

export default function ({ parentElement, data, setStateValue }) {
  const others = recall().filter(({ key }) => key !== data.entry?.key && !data.forget.includes(key));
  const current = data.entry ? [{ ...data.entry, time: Date.now() }] : [];
  try {
    localStorage.setItem(STORAGE, JSON.stringify([...current, ...others]));
  } catch {
    // Storage is off, as in some private windows. The link in the address bar still works.
  }

  parentElement.querySelector(".simlab-recent")?.remove();
  if (!data.most) return;
  const wanted = Object.entries(data.only);
  const shown = others.filter((entry) => wanted.every(([name, value]) => entry[name] === value));
  if (data.counts && parentElement.simlabCount !== shown.length) {
    parentElement.simlabCount = shown.length;
    setStateValue("count", shown.length);
  }
  if (!shown.length && !data.empty) return;
  const box = Object.assign(document.createElement("div"), { className: "simlab-recent" });
  box.textContent = shown.length ? data.heading : data.empty;
  const list = shown.length && box.appendChild(document.createElement("ul"));
  for (const entry of shown.slice(0, data.most)) {
    const link = Object.assign(document.createElement("a"), { href: address(entry), textContent: entry.name });
    const when = new Date(entry.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    list.appendChild(document.createElement("li")).append(link, `, ${when}`);
  }
  parentElement.append(box);
}
