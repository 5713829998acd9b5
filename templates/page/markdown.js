// Markdown to elements. Raw HTML stays text, images are not loaded, and links lead only to notes and the web.
// Spans and nesting are bounded, so that no note can stall the page.
const INLINE = new RegExp([
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>[^]{1,1000}?)(?<!`)\k<ticks>(?!`)/,
  /\[\[(?<wiki>[^[\]\n]{1,200})\]\]/,
  /(?<image>!?)\[(?<label>[^[\]]{0,300})\]\(<?(?<target>(?:[^\s()<>]|\(\w*\)){0,999})>?(?: "[^"]{0,200}")?\)/,
  /(?<url>https?:\/\/[^\s<>`]{0,999}(?:[^\s<>`.,:;!?"')\]*]|(?<=\([\w%-]{1,80})\)))/,
  /\*\*(?<strong>\S[^]{0,500}?)\*\*(?!\*)/,
  /~~(?<del>\S[^]{0,500}?)~~/,
  /(?<![\w*])(?<mark>[*_])(?<em>[^\s*_][^*\n]{0,300}?)(?<!\s)\k<mark>(?![\w*])/,
].map((part) => part.source).join("|"), "g");
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^ {0,3}(#{1,6})\s+(.*)/;
const RULE = /^ {0,3}([-*_=])(?: *\1){2,} *$/;
const BULLET = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
const QUOTE = /^ {0,3}> ?/;

function link(target, label) {
  if (/^https?:\/\//i.test(target)) return el("a", { href: target, target: "_blank", rel: "noreferrer" }, label);
  const note = noteAt(target);
  return note ? noteLink(note, label) : label;
}

function span({ escaped, code, wiki, image, label, target, url, ...styles }) {
  if (escaped) return escaped;
  if (code) return el("code", marked(code));
  if (wiki || url) return link(wiki ?? url, marked(wiki ?? url));
  if (image) return el("span.quiet", label ? `[image: ${label}]` : "[image]");
  if (target !== undefined) return link(target, inline(label));
  const style = ["strong", "del", "em"].find((name) => styles[name]);
  return el(style, inline(styles[style]));
}

function inline(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    parts.push(marked(text.slice(end, match.index)), span(match.groups));
    end = match.index + match[0].length;
  }
  return [parts, marked(text.slice(end))];
}

function table([head, , ...rows]) {
  const cells = (line) => line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
  const row = (line, tag) => el("tr", cells(line).map((cell) => el(tag, inline(cell.trim().replaceAll("\\|", "|")))));
  return el("div.wide", el("table", row(head, "th"), rows.map((line) => row(line, "td"))));
}

function listItem(first, rest, depth) {
  const box = first.match(/^\[([ xX])\] /);
  const tick = box && el("input", { type: "checkbox", disabled: true, checked: box[1] !== " " });
  return el(box ? "li.task" : "li", tick, blocks([first.slice(box ? 4 : 0), ...rest], depth + 1));
}

function blocks(lines, depth = 0) {
  if (depth > 12) return el("p", lines.join(" "));
  const made = [];
  let at = 0;
  const take = (belongs) => {
    const start = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  const tableAt = (index) => lines[index].includes("|") && /^(?=.*\|)(?=.*-)[-|: ]+$/.test(lines[index + 1] ?? "");
  const isProse = (line) =>
    line.trim() && !tableAt(at) && ![FENCE, HEADING, RULE, BULLET, QUOTE].some((start) => start.test(line));
  const outdent = (width) => (line) => line.slice(Math.min(width, line.search(/\S|$/)));
  while (at < lines.length) {
    const line = lines[at++];
    let match;
    if ((match = line.match(FENCE))) {
      const code = take((next) => !next.trim().startsWith(match[1])).map(outdent(line.search(/\S/)));
      made.push(el("pre", marked(code.join("\n"))));
      at++;
    } else if ((match = line.match(HEADING))) {
      const heading = el(`h${Math.max(match[1].length, 2)}`, inline(match[2]));
      heading.dataset.name = match[2];
      made.push(heading);
    } else if (RULE.test(line)) {
      made.push(el("hr"));
    } else if ((match = line.match(BULLET))) {
      const tag = match[2] ? "ol" : "ul";
      if (made.at(-1)?.localName !== tag) made.push(el(tag, match[2] && { start: match[2] }));
      const rest = [...take(isProse), ...take((next) => !next.trim() || next.search(/\S/) > match[1].length + 1)];
      made.at(-1).append(listItem(line.slice(match[0].length), rest.map(outdent(match[0].length)), depth));
    } else if (QUOTE.test(line)) {
      const quoted = [line, ...take((next) => QUOTE.test(next))].map((next) => next.replace(QUOTE, ""));
      made.push(el("blockquote", blocks(quoted, depth + 1)));
    } else if (tableAt(at - 1)) {
      made.push(table([line, ...take((next) => next.includes("|"))]));
    } else if (line.trim()) {
      // Wrapped lines are joined, but "**Status:** done" and its like keep a line each.
      made.push(el("p", inline([line, ...take(isProse)].join("\n").replace(/(?<! {2})\n(?! *\*\*)/g, " "))));
    }
  }
  return made;
}

const markdown = (text) => el("div.prose", blocks(text.replaceAll("\t", "    ").split(/\r\n?|\n/)));
