// Draws the sections of nccl_doctor/report/outline.py. Text only ever becomes text nodes, never markup.

const SHOWN_LINES = 2;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** A sentence, with what stands between backticks as code. */
function prose(text) {
  const pieces = text.split("`");
  return pieces.length % 2 ? pieces.map((piece, index) => (index % 2 ? element("code", "", piece) : piece)) : [text];
}

const cell = (value) => (typeof value === "string" ? value : element("span", value.tone, value.text));

/** Wide things scroll by themselves, and a keyboard must be able to reach them. */
function scrolling(made) {
  made.tabIndex = 0;
  return made;
}

function copyButton(label, text, className) {
  const button = element("button", className, label);
  button.type = "button";
  button.setAttribute("aria-live", "polite");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Not allowed: select the text";
    }
    setTimeout(() => (button.textContent = label), 2000);
  };
  return button;
}

function step(fix) {
  const typed = [fix.command, fix.code].filter(Boolean).map((text) => text.replace(/^\n+|\n+$/g, ""));
  return element(
    "li",
    "",
    element("p", "", prose(fix.text)),
    typed.map((text) => element("div", "command", element("pre", "", text), copyButton("Copy", text))),
    fix.cost && element("p", "warn", "Cost: ", prose(fix.cost)),
  );
}

function quote(item, report) {
  const known = Object.hasOwn(report.lines, item.file) ? report.lines[item.file] : {};
  const row = (number, text, className) =>
    element("div", className, element("span", "number", String(number ?? "")), element("span", "", text));
  const around = (from, to) => {
    const rows = [];
    for (let number = from; number <= to; number++) {
      const className = Math.abs(number - item.line) > SHOWN_LINES ? "line far" : "line";
      if (number in known) rows.push(row(number, known[number], className));
    }
    return rows;
  };
  const length = item.text.split("\n").length;
  const before = around(item.line - report.linesAround, item.line - 1);
  const after = length === 1 ? around(item.line + 1, item.line + report.linesAround) : [];
  // A script's line is quoted without its indentation, which its neighbours have.
  const own = known[item.line]?.trim() === item.text.trim() ? known[item.line] : item.text;
  const place = item.line === null ? item.file : `${item.file}:${item.line}`;
  const caption = element("figcaption", "", element("span", "", place), item.note && element("span", "warn", item.note));
  const figure = element("figure", "", caption, before, row(item.line, own, "line quoted"), after);
  if (before.length + after.length) {
    const more = element("button", "quiet", "More lines");
    more.type = "button";
    more.onclick = () => (more.textContent = figure.classList.toggle("open") ? "Fewer lines" : "More lines");
    caption.append(more);
  }
  return figure;
}

function rankSquares(ranks) {
  const picture = element("div", ranks.length > 64 ? "ranks many" : "ranks");
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", "One square for each rank. The list below names them.");
  ranks.forEach(({ text, tone }, rank) => {
    const square = element("span", tone, ranks.length <= 64 && [element("b", "", String(rank)), text]);
    square.title = `rank ${rank}: ${text}`;
    picture.append(square);
  });
  return picture;
}

function table(header, rows) {
  const row = (tag, cells) => element("tr", "", cells.map((value) => element(tag, "", cell(value))));
  const head = header.some(Boolean) && row("th", header);
  return scrolling(element("div", "wide", element("table", "", head, rows.map((cells) => row("td", cells)))));
}

const BLOCKS = {
  Cell: ({ text, tone }) => element("p", tone, prose(text)),
  Heading: ({ label, title, tag }) =>
    element(tag ? "h3" : "h2", "finding", element("span", `badge ${label.tone}`, label.text), " ", title),
  Pairs: ({ rows }) =>
    element("dl", "", ...rows.map(([label, value]) => [element("dt", "", label), element("dd", "", cell(value))])),
  Table: ({ header, rows }) => table(header, rows),
  Bullets: ({ items }) => element("ul", "", items.map((item) => element("li", "", cell(item)))),
  Picture: ({ lines }) => scrolling(element("pre", "picture", ...lines.map((line) => [...line.map(cell), "\n"]))),
  Steps: ({ fixes, label }) => element(label ? "ul" : "ol", "steps", fixes.map(step)),
  Quotes: ({ evidence }, report) => element("div", "", evidence.map((item) => quote(item, report))),
};

function section({ title, blocks, detail, squares }, report) {
  // The legend of the ranks starts each row with the terminal's mark, which squares do not show.
  if (squares.length) blocks[1].rows.forEach((row) => (row[0] = row[0].slice(2)));
  const body = blocks.map((block) => BLOCKS[block.type](block, report));
  if (squares.length) body[0] = rankSquares(squares);
  if (detail) return element("details", "", element("summary", "", title), body);
  return element("section", "", title && element("h3", "", title), body);
}

function actions({ post, headline }) {
  const row = element("div", "actions", copyButton("Copy the forum post", post, "primary"));
  if (headline) {
    const link = element("a", "", "About this finding");
    link.href = `rules/${encodeURIComponent(headline.id)}.html${headline.part ? `#${headline.part}` : ""}`;
    link.target = "_blank";
    row.append(link);
  }
  const summary = element("summary", "", "The post hides hosts, users, folders and secrets. Look it over before you post it.");
  return element("section", "post", row, element("details", "", summary, element("pre", "", post)));
}

/** The headline and the fix come first, in one card; then the post, and all the rest. */
export function draw(report) {
  const parts = report.sections.map((each) => section(each, report));
  const hasFix = report.sections[1]?.blocks[0]?.type === "Steps";
  const card = element("div", `card ${report.verdict}`, parts.splice(0, hasFix ? 2 : 1));
  return [card, actions(report), ...parts];
}
