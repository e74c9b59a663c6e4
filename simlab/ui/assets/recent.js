// The links to this browser's studies. They are kept in the browser, because the server must not
// be able to list anyone's work.

const STORAGE = "simlab.recent";

function recall() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE)) ?? [];
  } catch {
    return [];
  }
}

export default function ({ parentElement, data }) {
  const others = recall().filter(({ key }) => key !== data.key && !data.forget.includes(key));
  const current = data.saved ? [{ key: data.key, name: data.name, time: Date.now() }] : [];
  try {
    localStorage.setItem(STORAGE, JSON.stringify([...current, ...others]));
  } catch {
    // Storage is off, as in some private windows. The link in the address bar still works.
  }

  parentElement.querySelector(".simlab-recent")?.remove();
  if (!data.most) return;
  const box = Object.assign(document.createElement("div"), { className: "simlab-recent" });
  box.textContent = others.length ? data.heading : data.empty;
  const list = others.length && box.appendChild(document.createElement("ul"));
  for (const { key, name, time } of others.slice(0, data.most)) {
    const link = Object.assign(document.createElement("a"), { href: `./?study=${key}`, textContent: name });
    const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    list.appendChild(document.createElement("li")).append(link, `, ${when}`);
  }
  parentElement.append(box);
}
