// Zoom and search for a flame graph that is complete without them.
"use strict";

const area = document.getElementById("boxes");
const statusLine = document.getElementById("status");
const searchButton = document.getElementById("search");
const fullWidth = Number(area.dataset.width);
const characterWidth = Number(area.dataset.character);
const legend = statusLine.textContent;
let restingStatus = legend;

// Boxes come in depth-first order, so each is followed by its callees.
const boxes = [...area.children].map((group) => {
  const [title, rect, text] = group.children;
  return {
    group, rect, text,
    name: title.textContent.replace(/ \([^(]*\)$/, ""),
    description: title.textContent,
    left: Number(group.dataset.left),
    width: Number(group.dataset.width),
    y: Number(rect.getAttribute("y")),
  };
});

function fitted(label, width) {
  const characters = [...label];
  const room = Math.floor((width - 5) / characterWidth);
  if (characters.length <= room) return label;
  return room < 3 ? "" : characters.slice(0, room - 1).join("") + "…";
}

function covers(outer, inner) {
  const middle = inner.left + inner.width / 2;
  return outer.y <= inner.y && outer.left <= middle && middle < outer.left + outer.width;
}

function zoom(target) {
  for (const box of boxes) {
    const isCaller = box !== target && covers(box, target);
    const visible = isCaller || covers(target, box);
    box.group.style.display = visible ? "" : "none";
    box.group.classList.toggle("caller", isCaller);
    if (!visible) continue;
    const x = isCaller ? 0 : ((box.left - target.left) / target.width) * fullWidth;
    const width = isCaller ? fullWidth : (box.width / target.width) * fullWidth;
    box.rect.setAttribute("x", x);
    box.rect.setAttribute("width", width);
    box.text.setAttribute("x", x + 3);
    box.text.textContent = fitted(box.group.dataset.label, width);
  }
}

function search(text) {
  let pattern = null;
  try {
    pattern = new RegExp(text);
  } catch {
    // Then it is plain text, such as a method's name with its brackets.
  }
  let share = 0;
  let outermost = null;
  for (const box of boxes) {
    const matches = text !== "" && (box.name.includes(text) || pattern?.test(box.name) === true);
    box.group.classList.toggle("match", matches);
    if (matches && !(outermost && covers(outermost, box))) {
      outermost = box;
      share += box.width;
    }
  }
  restingStatus = text ? `${text} matches ${(share * 100).toFixed(1)}% of the width. Escape clears it.` : legend;
  statusLine.textContent = restingStatus;
}

function askAndSearch() {
  const text = prompt("Highlight the functions that match:");
  if (text !== null) search(text);
}

for (const box of boxes) {
  box.group.addEventListener("click", () => zoom(box));
  box.group.addEventListener("mouseenter", () => (statusLine.textContent = box.description));
  box.group.addEventListener("mouseleave", () => (statusLine.textContent = restingStatus));
}
searchButton.removeAttribute("display");
searchButton.addEventListener("click", askAndSearch);
addEventListener("keydown", (event) => {
  if (event.key === "/") {
    event.preventDefault();
    askAndSearch();
  } else if (event.key === "Escape") {
    search("");
    zoom(boxes[0]);
  }
});
