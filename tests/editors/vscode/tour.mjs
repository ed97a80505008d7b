// A user's way through the extension, in chapters. extension.rs sets up the project and the model's replies.
import assert from "node:assert/strict";

const row = (view, text) => `.pane:has(.title:text-is("${view}")) .monaco-list-row:has-text("${text}")`;
const TRUST = '.workspace-trust-editor .monaco-button:text-is("Trust")';
const message = (text) => `.notification-list-item-message:has-text("${text}")`;

export function chapters({
  see,
  click,
  clickUntil,
  activate,
  fill,
  count,
  press,
  paste,
  command,
  open,
  lens,
  screenshot,
  widenSideBar,
}) {
  async function sendTask(mode, text) {
    await clickUntil(`page .mode:text-is("${mode}")`, `page .mode[aria-checked=true]:text-is("${mode}")`);
    await fill("page #input", text);
    await click('page #send:text-is("Send")');
  }

  async function answerInputBox(prompt, text) {
    await see(`.quick-input-message:has-text("${prompt}")`);
    await fill(".quick-input-box input", text);
    await press("Enter");
  }

  const clickInRow = (selector, action) => activate(`${selector} .action-label[aria-label="${action}"]`);

  async function askAboutCalc(title) {
    await open("src/pricing.rs");
    await click('.monaco-editor.focused .view-line span span:text-is("calc")');
    await command(`Cairn: ${title}`);
  }

  return {
    async keyAndMarkup(key) {
      await command("Cairn: Set API Key");
      await answerInputBox("API key", key);
      await see(message("The key is stored"));
      await command("Cairn: Ask a Question");
      await widenSideBar();
      await sendTask("Ask", "Anything to beware of?");
      await see('page .answer:has-text("<img src=x> ![a](x.png) [run](command:")');
      assert.equal(await count("page #log", "img, a"), 0);
      await see('page #send:text-is("Send")');
      await command("Cairn: New Conversation");
    },

    async draft() {
      await sendTask("Ask", "Where is an order's total worked out?");
      await clickUntil('page .answer .link:text-is("src/pricing.rs:17")', '.statusbar-item:has-text("Ln 17, Col 1")');
      await see('page #send:text-is("Send")');

      await sendTask("Plan", "Give large orders 10% off");
      await see('.statusbar-item:has-text("Plan mode")');
      await see("page .option");
      await screenshot("question");
      await click('page .option:text-is("$100")');
      await see('.monaco-editor.focused[data-uri^="cairn:"]');
      await see(row("Plan", "2.2 Take it off the total"));

      // This edit is never saved, and must still be what runs.
      await clickUntil(row("Plan", "3 Test it"), '.monaco-editor .view-line:has-text("3. Test it")');
      await command("View: Focus Active Editor Group");
      await press("End");
      await paste("\n- confirm: yes");
      await see(`${row("Plan", "3 Test it")}:has-text("gate")`);
      await press("Control+Home");
    },

    async run() {
      await see('.editor-actions .action-label[aria-label="Approve and Run Plan"]');
      await lens("Preview step 1");
      await see('.multiDiffEntry:has-text("subtotal")');
      await command("View: Close Editor");

      await lens("Approve and run");
      await see(`${row("Plan", "2.2 Take it off")}:has-text("done")`);
      await see('.notification-list-item .monaco-button:text-is("Continue")');
      await see('.codelens-decoration a:has-text("Revert step 1")');
      await screenshot("gate");
      await clickInRow(row("Checkpoints", "2.2 Take it off"), "Show Diff");
      await see('.monaco-diff-editor .view-line:has-text("bulk_discount")');
      await screenshot("diff");
      await command("View: Close Editor");

      await clickInRow(row("Checkpoints", "Give large orders"), "Revert All Steps");
      await see(`${row("Plan", "1 Call the sum")}:has-text("reverted")`);
    },

    async saveDraft() {
      await lens("Save to workspace");
      await see('.monaco-editor[data-uri^="vscode-remote:"][data-uri*="/plans/"]');
    },

    async smallEdit() {
      await sendTask("Edit", "Say that it is before discounts");
      await see('.monaco-diff-editor .view-line:has-text("before discounts")');
      await click('page .option:text-is("Apply")');
      await see('page .note:has-text("Changed 1 file")');
    },

    async explore() {
      await askAboutCalc("Show Callers");
      await click(`${row("Code", "OrderService::quote")} .monaco-tl-twistie`);
      await see(row("Code", "src/api.rs"));
      await screenshot("callers");
      await askAboutCalc("Show Paths from Entry Points");
      await see(row("Code", "→ calc"));
      await askAboutCalc("Show Impact");
      await see(row("Code", "Direct uses"));
      await command("Cairn: Search");
      await answerInputBox("Search by", "format cents");
      await see(row("Code", "money.rs"));

      await command("Cairn: Show Module Map");
      await see('page .module:has-text("pricing")');
      await screenshot("map");
      await clickUntil('page .module:has(.name:text-is("util"))', 'page .module:has-text("money")');
    },

    async markupInMessage() {
      await open("plans/markup.md");
      await lens("Approve and run");
      await see(message("closeFolder"));
      assert.equal(await count(message("closeFolder"), "a, img"), 0);
    },

    async planFromWalkthrough(task, answer, heading) {
      await command("Welcome: Open Walkthrough...");
      await activate('.quick-input-list .monaco-list-row:has-text("Get started with Cairn")');
      await clickUntil('.getting-started-step:has-text("Plan a change")', 'page h1:text-is("Read and edit the plan")');
      await screenshot("walkthrough");
      await clickUntil('.monaco-button:has-text("Plan a Change")', '.statusbar-item:has-text("Plan mode")');
      await sendTask("Plan", task);
      await see("page .option");
      await fill("page #input", answer);
      await press("Enter");
      await see(row("Plan", heading));
      await see('page #send:text-is("Send")');
    },

    async reviseAndAllow(note, heading, wanted) {
      await command("Cairn: Revise Plan");
      await answerInputBox("What should change", note);
      await see(row("Plan", heading));
      await see('page #send:text-is("Send")');
      await command("Cairn: Approve and Run Plan");
      await see(`.monaco-dialog-box:has-text("${wanted}")`);
      await see('.monaco-dialog-box .monaco-button:text-is("Refuse"):focus');
      await see('page .mode[aria-checked=true]:text-is("Auto")');
      await screenshot("permission");
      await click('.monaco-dialog-box .monaco-button:text-is("Allow")');
    },

    // VS Code passes a button in a view's title the row that has the focus, which must not matter.
    async revertAndRedo(heading) {
      await see(`${row("Checkpoints", "Leave a note")}:has-text("done")`);
      await command("Cairn: Revert All Steps");
      await clickUntil(`${row("Checkpoints", heading)}:has-text("reverted")`, `${row("Checkpoints", heading)}.focused`);
      await activate('.pane-header .action-label[aria-label="Redo Reverted Steps"]');
      await see(`${row("Checkpoints", heading)}:has-text("done")`);
    },

    async retry(note) {
      await command("Cairn: Retry Step");
      await answerInputBox("A correction", note);
    },

    async restricted() {
      await clickUntil('.statusbar-item:has-text("Restricted Mode")', TRUST);
    },

    trust: () => click(TRUST),
  };
}
