// Reads a job from draw.py on standard input, lays out its messages and views, and photographs the page.
import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { chromium } from "playwright-core";
import { createElement as h } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { Message } from "slack-blocks-to-jsx";

const job = await json(process.stdin);
const STYLES = ["node_modules/slack-blocks-to-jsx/dist/style.css", "page.css"];
const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const names = Object.assign({ U0BOT: "Askwell" }, ...job.items.map((item) => item.names));
const known = Object.entries(names).map(([id, name]) => ({ id, name }));

const div = (className, ...children) => h("div", { className }, ...children);

function blocks(list) {
  const data = { users: known, channels: known, user_groups: known };
  return h(Message, { blocks: list, data, name: "", logo: "", theme: "light", withoutWrapper: true });
}

function message(item) {
  const author = names[item.author] ?? item.author ?? "Askwell";
  const plain = item.text ? [{ type: "section", text: { type: "mrkdwn", text: item.text } }] : [];
  const isBot = author === "Askwell";
  return div(
    "message",
    div(isBot ? "avatar bot" : "avatar", [...author.replace(/^U0/, "")][0].toUpperCase()),
    div(
      "body",
      div("author", author, isBot && h("small", null, "APP")),
      blocks(item.blocks?.length ? item.blocks : plain),
      ...(item.files ?? []).map((file) => div("file", "📄 ", file.name ?? file)),
    ),
  );
}

// The library draws every text input as a tall box with a "press enter" hint, and leaves out "(optional)".
function input({ label, optional, element, hint }) {
  const value = element.initial_value;
  const box = `box ${element.multiline ? "tall" : ""} ${value ? "" : "faint"}`;
  return div(
    "input",
    h("b", null, label.text, optional && h("span", { className: "faint" }, " (optional)")),
    element.type.endsWith("_input")
      ? div(box, value || element.placeholder?.text || "Write something")
      : blocks([{ type: "actions", elements: [element] }]),
    hint && div("hint", hint.text),
  );
}

function view(item) {
  const isModal = item.type === "modal";
  const body = item.blocks.flatMap((block) => [
    block.type === "input" ? input(block) : blocks([block]),
    item.errors?.[block.block_id] && div("error", item.errors[block.block_id]),
  ]);
  const buttons = [div("button", item.close?.text ?? "Cancel"), item.submit && div("button primary", item.submit.text)];
  return div(
    `view ${item.type}`,
    div("title", isModal ? item.title.text : "Askwell · Home"),
    div("body", ...body),
    isModal && div("footer", ...buttons),
  );
}

const content = job.items.flatMap((item) => [
  typeof item.title === "string" && div("caption", item.title),
  ["modal", "home"].includes(item.type) ? view(item) : message(item),
]);
const css = STYLES.map((path) => readFileSync(new URL(path, import.meta.url), "utf8")).join("\n");
const html = `<!DOCTYPE html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${POLICY}">
<style>${css}</style>${renderToStaticMarkup(h("main", null, ...content))}`;

const browser = await chromium.launch({
  executablePath: job.chromium,
  chromiumSandbox: process.getuid?.() !== 0, // Chromium cannot start sandboxed as root.
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
try {
  const viewport = { width: job.width, height: 600 };
  const page = await browser.newPage({ viewport, deviceScaleFactor: job.scale, offline: true });
  await page.setContent(html);
  await page.locator("main").screenshot({ path: job.out });
} finally {
  await browser.close();
}
