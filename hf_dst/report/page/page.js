"use strict";

const PAGE = 20; // dialogues drawn at a time
const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("content").textContent);
const shown = (value) => value ?? "(empty)";

// Children that are strings become text nodes, so nothing in them is read as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function fillTable(id, header, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = rows.length ? rows : [["None."]];
  byId(id).append(row("th", header), ...body.map((cells) => row("td", cells)));
}

function filterButton(count, slot, kind) {
  const onclick = () => {
    [byId("slot").value, byId("kind").value, byId("search").value] = [slot, kind, ""];
    filter();
    byId("browser").scrollIntoView();
  };
  return count ? element("button", { type: "button", onclick }, count) : "0";
}

function drawCalibration() {
  const shape = (tag, attributes, ...children) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return byId("plot").appendChild(node);
  };
  const x = (share) => 50 + 295 * share;
  const y = (share) => 155 - 143 * share;
  shape("line", { x1: x(0), y1: y(0), x2: x(1), y2: y(0) });
  shape("line", { x1: x(0), y1: y(0), x2: x(0), y2: y(1) });
  shape("line", { x1: x(0), y1: y(0), x2: x(1), y2: y(1), class: "ideal" });
  for (const tick of [0, 0.5, 1]) {
    shape("text", { x: x(tick), y: y(0) + 15 }, tick);
    shape("text", { x: x(0) - 16, y: y(tick) + 4 }, tick);
  }
  shape("text", { x: x(0.5), y: y(0) + 30 }, "confidence of a change");
  shape("text", { transform: `translate(12 ${y(0.5)}) rotate(-90)` }, "share that is right");
  const most = Math.max(...report.bins.map((bin) => bin.changes));
  for (const { confidence, accuracy, changes } of report.bins) {
    const place = { cx: x(confidence), cy: y(accuracy), r: 2.5 + 7 * Math.sqrt(changes / most) };
    shape("circle", place, shape("title", {}, `${changes} changes`));
  }
}

function isChosen([slot, kind]) {
  const [wantedSlot, wantedKind] = chosen;
  return (!wantedSlot || slot === wantedSlot) && (kind === wantedKind || !report.kinds.includes(wantedKind));
}

// Evidence that is a whole utterance would hide the words inside it, so it waits to be chosen.
function utterance(className, segments) {
  const isWhole = (slot) => segments.length > 1 && segments.every(([, slots]) => slots.includes(slot));
  const pieces = segments.map(([text, slots]) => {
    const isMarked = slots.some((slot) => (chosen[0] ? slot.toLowerCase() === chosen[0] : !isWhole(slot)));
    return isMarked ? element("mark", { title: slots.join(", ") }, text) : text;
  });
  return pieces.length ? element("p", { className }, ...pieces) : "";
}

function drawTurn(turn, number) {
  const mistakes = turn.mistakes.filter(isChosen);
  const begun = mistakes.filter((mistake) => mistake[4]);
  const carried = mistakes.filter((mistake) => !mistake[4]).map(([slot]) => slot);
  const lines = [
    ...turn.changes.map(([slot, value, confidence]) =>
      element("p", {}, `${slot} = ${shown(value)} (${confidence.toFixed(2)})`)),
    ...begun.map(([slot, kind, label]) =>
      element("p", { className: "error" }, `${kind}: ${slot} should be ${shown(label)}`)),
    carried.length ? element("p", { className: "carried" }, `still wrong: ${carried.join(", ")}`) : "",
  ];
  return element(
    "div",
    { className: begun.length ? "turn begins" : "turn" },
    element("span", { className: "note" }, number),
    element("div", {}, utterance("system", turn.system), utterance("user", turn.user)),
    element("div", {}, ...lines),
  );
}

let chosen = ["", "any"];
let matching = [];

function showMore() {
  const drawn = byId("dialogues").childElementCount;
  for (const { id, turns } of matching.slice(drawn, drawn + PAGE)) {
    byId("dialogues").append(element("article", {}, element("h3", {}, id), ...turns.map(drawTurn)));
  }
  byId("more").hidden = drawn + PAGE >= matching.length;
}

function filter() {
  chosen = [byId("slot").value, byId("kind").value];
  const words = byId("search").value.trim().toLowerCase();
  const changesSlot = (turn) => turn.changes.some(([slot]) => slot.toLowerCase() === chosen[0]);
  const fits = (turn) =>
    turn.mistakes.some(isChosen) || (chosen[1] === "all" && (!chosen[0] || changesSlot(turn)));
  matching = report.dialogues.filter(({ text, turns }) => text.includes(words) && turns.some(fits));
  byId("count").textContent = `${matching.length} of ${report.dialogues.length} dialogues`;
  byId("dialogues").replaceChildren();
  showMore();
}

for (const dialogue of report.dialogues) {
  const said = dialogue.turns.flatMap((turn) => [turn.system, turn.user]);
  const texts = said.map((segments) => segments.map(([text]) => text).join(""));
  dialogue.text = [dialogue.id, ...texts].join("\n").toLowerCase();
}
document.title = report.title;
for (const id of ["title", "heading", "calibration"]) byId(id).textContent = report[id];
fillTable("scores", ["metric", "score (95% interval)", "predict nothing"], report.scores);
fillTable(
  "slots",
  ["slot", ...report.kinds, "wrong turns"],
  report.by_slot.map(([slot, counts, turns]) => [
    slot,
    ...counts.map((count, index) => filterButton(count, slot, report.kinds[index])),
    filterButton(turns, slot, "any"),
  ]),
);
fillTable("confusions", ["slot", "label", "predicted", "times"], report.confusions.map((row) => row.map(shown)));
drawCalibration();
byId("slot").append(new Option("any slot", ""), ...report.slots.map((slot) => new Option(slot, slot)));
byId("kind").append(
  new Option("any error", "any"),
  ...report.kinds.map((kind) => new Option(kind, kind)),
  new Option("with or without", "all"),
);
if (!report.by_slot.length) byId("kind").value = "all";
for (const id of ["slot", "kind", "search"]) byId(id).addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
filter();
