// Works VS Code's page in Chromium. Each input line is `[action, ...arguments]`; each output line is its outcome.
import { resolve } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

import { chapters } from "./tour.mjs";

const [executablePath, address, root, patience] = process.argv.slice(2);
const quiet = ["quic", "gpu", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);
const browser = await chromium.launch({
  executablePath,
  args: [...quiet, "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  chromiumSandbox: process.getuid?.() !== 0,
});
const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, reducedMotion: "reduce" });
// Starting the workbench on a busy machine takes far longer than anything cairn does.
const PATIENCE = 3 * Number(patience);
page.setDefaultTimeout(PATIENCE);
/** For one attempt of several. */
const brief = { timeout: 10000 };

/** A selector that starts with `page ` is looked for inside the extension's own pages. */
async function find(selector, patience = PATIENCE) {
  if (!selector.startsWith("page ")) return page.locator(selector).first();
  return retry(async () => {
    for (const frame of page.frames().filter((it) => it !== page.mainFrame())) {
      const found = frame.locator(selector.slice("page ".length)).first();
      if (await found.count().catch(() => 0)) return found;
    }
    throw new Error(`no page has ${selector}`);
  }, patience);
}

async function retry(attempt, patience = PATIENCE) {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await page.waitForTimeout(200);
    }
  }
}

/** Types into the quick input and takes the row with this label. A list made too early is made again. */
function pick(query, label) {
  return retry(async () => {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(query, brief);
    const row = page.locator(".quick-input-list .monaco-list-row:visible").getByText(label, { exact: true }).first();
    await row.dispatchEvent("click", {}, brief);
  });
}

/** Runs in the page. Lenses are drawn anew at any moment, so finding one and pressing it are a single act. */
function pressLens(title) {
  const { document, MouseEvent } = globalThis;
  const link = [...document.querySelectorAll(".codelens-decoration a")].find((it) => it.textContent.startsWith(title));
  const { x, y } = link?.getBoundingClientRect() ?? {};
  for (const type of ["mousedown", "mouseup"]) {
    link?.dispatchEvent(new MouseEvent(type, { bubbles: true, clientX: x + 2, clientY: y + 2 }));
  }
  return link !== undefined;
}

let lastLens;

/** VS Code forgets a lens's command a moment before it draws the new lens. Such a press does nothing but complain. */
async function repeatLostPresses() {
  const complaint = page.locator('.notification-list-item:has-text("Actual command not found")').first();
  for (;;) {
    await complaint.waitFor({ timeout: 0 });
    await retry(async () => {
      await complaint.hover(brief);
      await complaint.locator(".codicon-notifications-clear").dispatchEvent("click", {}, brief);
    });
    await complaint.waitFor({ state: "hidden" });
    await basics.lens(lastLens);
  }
}

const basics = {
  see: async (selector) => (await find(selector)).waitFor(),
  click: async (selector) => (await find(selector)).click(),
  // A list that is drawn anew in the middle of a click drops it. This is for clicks that can be repeated without harm.
  clickUntil: (selector, outcome) =>
    retry(async () => {
      await (await find(selector, brief.timeout)).click(brief).catch(() => undefined);
      await (await find(outcome, brief.timeout)).waitFor(brief);
    }),
  // A click in one act, for what shows only under the pointer or can move between press and release.
  activate: async (selector) => (await find(selector)).dispatchEvent("click"),
  fill: async (selector, text) => (await find(selector)).fill(text),
  count: async (within, selector) => (await find(within)).locator(selector).count(),
  press: (key) => page.keyboard.press(key),
  paste: (text) => page.keyboard.insertText(text),
  command: (title) => pick(`>${title}`, title),
  lens: (title) =>
    retry(async () => {
      lastLens = title;
      // The lenses above the first line can be just out of view, and are then not drawn.
      await page.mouse.move(900, 400);
      await page.mouse.wheel(0, -500);
      if (!(await page.evaluate(pressLens, title))) throw new Error(`there is no lens ${title}`);
    }),
  ready: () => basics.see('.statusbar-item:has-text("Cairn:"):has-text("file")'),
  save: () => basics.press("Control+s"),

  async open(path) {
    await pick(resolve(root, path), path.split("/").pop());
    await basics.see(`.monaco-editor.focused[data-uri$="${resolve(root, path)}"]`);
  },

  async append(text) {
    await basics.press("Control+Home");
    await basics.press("End");
    await page.keyboard.type(text);
  },

  async widenSideBar() {
    const { x, width } = await page.locator(".part.sidebar").boundingBox();
    await page.mouse.move(x + width, 60);
    await page.mouse.down();
    await page.mouse.move(470, 60);
    await page.mouse.up();
  },

  async screenshot(name) {
    const folder = process.env.CAIRN_SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/vscode-${name}.png` });
  },

  async describe() {
    const texts = page
      .frames()
      .map((frame) => frame.locator("body:has(div)").innerText({ timeout: 5000 }).catch(String));
    return (await Promise.all(texts)).join("\n---\n").replace(/\n+/g, " | ");
  },
};
const actions = { ...basics, ...chapters(basics) };

await page.goto(address);
// It ends with the page.
repeatLostPresses().catch(() => undefined);
for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  const outcome = await actions[name](...values).then(
    (value) => ({ value }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(outcome));
}
await browser.close();
