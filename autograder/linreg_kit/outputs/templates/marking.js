// A student's mark is `filed`, as marks.csv had it, unless this browser holds a newer one, `mine`.
const $ = id => document.getElementById(id);
const NEARBY = 7, EARLIER = 5;
let canStore = true, picked = -1, reloading = null;

function stored(key) {
  try { return JSON.parse(localStorage.getItem(`${folder} ${key}`)); } catch { canStore = false; }
}
function store(key, value) {
  try { localStorage.setItem(`${folder} ${key}`, JSON.stringify(value)); } catch { canStore = false; }
}

const view = { question: 0, share: 1, shares: 1, names: false, ...stored("view") };
const question = () => questions[view.question % questions.length];
const everyone = questions.flatMap(({ id, groups }) => groups.flatMap(group => group.students.map(
  student => Object.assign(student, { key: `${id} ${student.id}`, question: id }))));
const markOf = student => student.mine ?? student.filed;
const isBlank = mark => mark.score === null && !mark.comment;
const isGiven = (mark, { points }) => points ? mark.score !== null : !isBlank(mark);
const isOutdated = (mark, { points }) => Boolean(mark.score && mark.outOf) && mark.outOf !== points;
const isDone = (group, of) => group.students.map(markOf).every(m => isGiven(m, of) && !isOutdated(m, of) && m.work === group.work);
const unsaved = () => everyone.filter(student => student.mine && !student.mine.saved).length;
const shown = group => group.students.map(markOf).find(mark => !isBlank(mark)) ?? { score: null, comment: "" };

function load() {
  for (const student of everyone) {
    const mine = stored(student.key), { filed, taken } = student;
    const overruled = mine?.saved && !isBlank(filed) && filed.version !== mine.version
      && !mine.edits.some(edit => taken.includes(edit));
    student.mine = mine && !taken.includes(mine.edits.at(-1)) && !overruled ? mine : null;
  }
}

// Shares go by the answer's digest, so that a late submission moves nobody else's.
const inShare = group => parseInt(group.work.slice(1), 16) % view.shares === view.share - 1;
function listed({ groups }) {
  const wanted = $("find").value.trim().toLowerCase();
  return groups.filter(wanted ? group => group.searched.includes(wanted) : inShare);
}
function current() {
  const groups = listed(question());
  return groups.find(group => group.key === view.group) ?? groups.find(group => !isDone(group, question())) ?? groups[0];
}

// The rubric's verdicts are lines of the comment, so they reach the student and survive any file.
function parts(comment) {
  const lines = comment.split("\n"), { rubric } = question();
  const met = rubric.map(({ text }) => lines.includes(`Met: ${text}`));
  const isVerdict = line => rubric.some(({ text }) => [`Met: ${text}`, `Missed: ${text}`].includes(line));
  return { met, verdicts: lines.filter(isVerdict), remark: lines.filter(line => !isVerdict(line)).join("\n") };
}

function give(changes) {
  const group = current(), outOf = question().points, old = shown(group);
  const rescaled = isOutdated(old, question()) ? +(old.score * outOf / old.outOf).toFixed(2) : old.score;
  const { score, comment } = { ...old, score: rescaled, ...changes };
  const edit = `edit-${Date.now()}-${Math.random().toString(36).slice(2, 8)}`;
  for (const student of group.students) {
    const { mine, filed } = student;
    const edits = [...(mine?.saved ? mine.edits : mine?.edits.slice(0, -1) ?? []), edit];
    student.mine = { score, outOf, comment, work: group.work, version: mine?.version ?? filed.version, edits };
    store(student.key, student.mine);
  }
}

function judge(isMet) {
  if (!current()) return;
  const { rubric, points } = question(), { met, remark } = parts(shown(current()).comment);
  const now = rubric.length ? met.map(isMet) : [isMet(false, 0)];
  const verdicts = rubric.map(({ text }, i) => `${now[i] ? "Met" : "Missed"}: ${text}`);
  const score = +(points * now.filter(Boolean).length / now.length).toFixed(2);
  give({ score: points ? Math.min(score, points) : null, comment: [...verdicts, remark].join("\n").trim() });
}

const say = remark => give({ comment: [...parts(shown(current()).comment).verdicts, remark].join("\n").trim() });

function earlierComments() {
  const counts = new Map(), typed = $("comment").value.trim().toLowerCase();
  for (const group of question().groups) {
    const { remark } = parts(shown(group).comment), lower = remark.toLowerCase();
    if (lower !== typed && lower.includes(typed)) counts.set(remark, (counts.get(remark) ?? 0) + 1);
  }
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, EARLIER);
}

function step(by) {
  const groups = listed(question());
  view.group = groups.at((groups.indexOf(current()) + by) % groups.length)?.key;
}

function nextUnmarked() {
  const here = current();
  if (here && !isDone(here, question())) {
    // This lets a mark stand on changed work or points, and gives it to a newcomer with that answer.
    if (isGiven(shown(here), question())) give({});
    // Or it scores the ticks that were given while the question had no points.
    else if (parts(shown(here).comment).verdicts.length) judge(met => met);
  }
  for (let ahead = 0; ahead < questions.length; ahead++) {
    const index = (view.question + ahead) % questions.length, groups = listed(questions[index]);
    const from = groups.indexOf(here) + 1;
    const next = [...groups.slice(from), ...groups.slice(0, from)].find(group => !isDone(group, questions[index]));
    if (next) return Object.assign(view, { question: index, group: next.key });
  }
}

function save() {
  const edited = everyone.filter(student => student.mine);
  const cell = value => `"${String(value ?? "").replace(/^(?= *[=+\-@\t\r])/, "'").replace(/;(?=[=+\-@])/g, ";'").replaceAll('"', '""')}"`;
  const rows = edited.map(({ id, question, mine }) =>
    [id, question, mine.score, mine.comment, mine.outOf, mine.work, mine.version, mine.edits.join(" ")].map(cell).join());
  if (!rows.length) return;
  const text = ["\ufeffstudent,question,score,comment,out_of,work,version,edits", ...rows, ""].join("\r\n");
  const time = new Date().toLocaleString("sv").replace(/\D+/g, "-");
  view.file = `marks-${view.share}of${view.shares}-${time}.csv`;
  element("a", { download: view.file, href: URL.createObjectURL(new Blob([text], { type: "text/csv" })) }).click();
  for (const student of edited) store(student.key, Object.assign(student.mine, { saved: true }));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const button = (action, properties, ...children) => element("button", { onclick: () => act(action), ...properties }, ...children);
const span = text => element("span", { dir: "auto" }, text);
const count = groups => groups.reduce((sum, group) => sum + group.students.length, 0);

function drawProgress() {
  $("tabs").replaceChildren(...questions.map((one, index) => {
    const groups = one.groups.filter(inShare), done = count(groups.filter(group => isDone(group, one)));
    const open = () => Object.assign(view, { question: index, group: null });
    return button(open, { ariaCurrent: one === question() }, element("b", {}, `Question ${one.label}`),
      `: ${done} of ${count(groups)} marked`, element("progress", { value: groups.length ? done / count(groups) : 1 }));
  }));
  const waiting = unsaved(), kept = canStore ? "This browser keeps them." : "This browser cannot keep them: save before you close it.";
  $("status").className = waiting ? "bad" : "soft";
  $("status").textContent = waiting ? `Marks not yet saved to a file: ${waiting}. ${kept}`
    : everyone.some(student => student.mine) ? `All saved. To take them in, grade again with --marks ${view.file}`
    : "Every mark here is in marks.csv.";
  $("names").ariaPressed = view.names;
}

function drawAnswer(group) {
  const { prompt, model, points, rubric } = question(), groups = listed(question()), at = groups.indexOf(group);
  const mark = shown(group), { met, verdicts, remark } = parts(mark.comment);
  const changed = group.students.map(markOf).some(one => !isBlank(one) && one.work !== group.work);
  $("prompt").innerHTML = prompt;
  $("model").innerHTML = model || "The lesson gives none.";
  $("position").textContent = `Answer ${at + 1} of ${groups.length}` + (count([group]) > 1 ? ` · the same from ${count([group])} students` : "");
  $("answer").textContent = group.text;
  $("who").textContent = view.names ? group.students.map(({ id, name }) => name ? `${name} (${id})` : id).join("; ") + (group.note && `: ${group.file}`) : "";
  $("warning").textContent = [group.note, changed && "This answer has changed since it was marked. Enter lets the mark stand.",
    isOutdated(mark, question()) && `This score was given out of ${mark.outOf}. Enter rescales it.`].filter(Boolean).join(" ");
  $("rubric").replaceChildren(...rubric.map(({ html, text }, i) => button(() => toggle(i), { ariaPressed: met[i] },
    element("kbd", {}, i + 1), element("span", { innerHTML: html }), met[i] ? "✓" : verdicts.includes(`Missed: ${text}`) ? "✗" : "")));
  $("points").hidden = !points;
  $("most").textContent = $("score").max = points;
  if (document.activeElement !== $("score")) $("score").value = mark.score ?? "";
  if (document.activeElement !== $("comment")) $("comment").value = remark;
  $("earlier").replaceChildren(...earlierComments().map((text, i) => button(() => say(text), { ariaCurrent: i === picked }, span(text))));
  $("nearby").replaceChildren(...groups.slice(Math.max(at - 2, 0)).slice(0, NEARBY).map(other =>
    button(() => view.group = other.key, { ariaCurrent: other === group }, span(other.text.slice(0, 200) || "No answer."),
      element("b", { className: "good" }, isDone(other, question()) ? shown(other).score ?? "✓" : ""))));
}

function draw() {
  const group = current();
  document.querySelector("main").style.visibility = group ? "" : "hidden";
  if (group) drawAnswer(group);
  view.group = group?.key;
  store("view", view);
  drawProgress();
}

function act(action) {
  const before = view.group;
  action();
  picked = -1;
  document.activeElement.blur();
  draw();
  $("answer").focus({ preventScroll: view.group === before });
}

const toggle = item => item < question().rubric.length && judge((met, i) => i === item ? !met : met);
const FIELDS = { c: "comment", p: "score", "/": "find" };
const KEYS = {
  ...Object.fromEntries([..."123456789"].map((key, i) => [key, () => toggle(i)])),
  a: () => judge(() => true),
  0: () => judge(() => false),
  x: () => current() && give({ score: null, comment: "" }),
  enter: nextUnmarked,
  arrowright: () => step(1),
  arrowleft: () => step(-1),
  q: () => Object.assign(view, { question: (view.question + 1) % questions.length, group: null }),
  n: () => view.names = !view.names,
  s: save,
};

function inField(event, key) {
  const field = event.target, by = field === $("comment") && { arrowdown: 1, arrowup: -1 }[key];
  if (by && earlierComments().length) {
    picked = Math.max(-1, Math.min(picked + by, earlierComments().length - 1));
    draw();
  } else if (key === "escape" || (key === "enter" && !event.shiftKey && field.reportValidity())) {
    if (key === "enter" && picked >= 0) say(earlierComments()[picked]);
    if (key === "escape" && field === $("find")) field.value = "";
    act(key === "enter" && field.closest("aside") ? nextUnmarked : () => {});
  } else return;
  event.preventDefault();
}

document.onkeydown = event => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, textarea")) return inField(event, key);
  if (key in FIELDS) { $(FIELDS[key]).focus(); $(FIELDS[key]).select(); }
  else if (key in KEYS && !(key === "enter" && event.target.matches("button"))) act(KEYS[key]);
  else return;
  event.preventDefault();
};
for (const one of document.querySelectorAll("[data-key]")) one.onclick = () => act(KEYS[one.dataset.key]);
$("comment").oninput = () => { picked = -1; say($("comment").value); draw(); };
$("score").oninput = ({ target }) => { give({ score: target.value && target.validity.valid ? +target.value : null }); draw(); };
$("find").oninput = draw;
$("share").oninput = $("shares").oninput = () => {
  view.shares = Math.max(1, parseInt($("shares").value) || 1);
  view.share = Math.max(1, parseInt($("share").value) || 1);
  $("share").max = view.shares;
  view.group = null;
  draw();
};
// Another tab has marked something, with one event for each student.
onstorage = ({ key }) => {
  if (key !== `${folder} view`) reloading ??= setTimeout(() => { reloading = null; load(); draw(); }, 100);
};
onbeforeunload = event => { if (!canStore && unsaved()) event.preventDefault(); };

for (const group of questions.flatMap(one => one.groups)) {
  group.key = group.students[0].key;
  group.searched = [group.text, ...group.students.flatMap(({ id, name }) => [id, name])].join("\n").toLowerCase();
}
$("share").value = view.share;
$("shares").value = view.shares;
load();
draw();
