import "./chat.css";

import type { FromPage, ToPage } from "../src/chat/wire";
import type { ConversationMode } from "../src/protocol";
import { button, byId, element } from "./dom";
import { renderMarkdown } from "./markdown";

const MODES: { mode: ConversationMode; label: string; invitation: string; promise: string }[] = [
  { mode: "auto", label: "Auto", invitation: "Ask, or describe a change", promise: "Answers, edits or plans, as fits" },
  { mode: "ask", label: "Ask", invitation: "Ask about the code", promise: "Read-only" },
  { mode: "plan", label: "Plan", invitation: "Describe the change", promise: "No writes until you approve" },
  { mode: "no_plan", label: "Edit", invitation: "Describe a small edit", promise: "You see the diff first" },
];

const host = acquireVsCodeApi();
const log = byId("log", HTMLElement);
const form = byId("form", HTMLFormElement);
const input = byId("input", HTMLTextAreaElement);
const submit = byId("send", HTMLButtonElement);

let modeIndex = 0;
let busy = false;
/** The answer that is being streamed. */
let answer: { node: HTMLElement; text: string } | undefined;
/** The question that waits for a reply; with `other`, what the user types answers it. */
let question: { options: HTMLElement; other: boolean } | undefined;

function send(message: FromPage): void {
  host.postMessage(message);
}

function add(node: HTMLElement): HTMLElement {
  answer = undefined;
  log.append(node);
  return node;
}

function write(text: string, replace: boolean): void {
  answer ??= { node: add(element("div", "answer")), text: "" };
  answer.text = replace ? text : answer.text + text;
  renderMarkdown(answer.node, answer.text, (place) => {
    send({ type: "openPlace", place });
  });
}

function closeQuestion(): void {
  question?.options.remove();
  question = undefined;
}

function reply(text: string): void {
  closeQuestion();
  add(element("div", "user", text));
  send({ type: "reply", text });
  drawForm();
}

function drawForm(): void {
  const radios = MODES.map(({ mode, label }, index) => {
    const radio = button("mode", label, () => {
      send({ type: "mode", mode });
    });
    radio.role = "radio";
    radio.ariaChecked = String(index === modeIndex);
    return radio;
  });
  byId("modes", HTMLElement).replaceChildren(...radios);
  const current = MODES[modeIndex];
  form.className = current?.mode ?? "";
  byId("promise", HTMLElement).textContent = current?.promise ?? "";
  input.placeholder = question?.other ? "Or type another answer" : (current?.invitation ?? "");
  submit.textContent = busy ? "Stop" : "Send";
}

function receive(message: ToPage): void {
  // Anything that follows a question means that it is settled.
  if (message.type !== "mode") closeQuestion();
  switch (message.type) {
    case "mode":
      modeIndex = MODES.findIndex(({ mode }) => mode === message.mode);
      if (document.hasFocus()) input.focus();
      break;
    case "begin":
      busy = true;
      add(element("div", "user", message.text));
      break;
    case "text":
    case "answer":
      write(message.text, message.type === "answer");
      break;
    case "activity":
    case "note":
    case "error":
      add(element("div", message.type, message.text));
      break;
    case "plan": {
      const title = button("link", message.title, () => {
        send({ type: "openPlan", uri: message.uri });
      });
      add(element("div", "card", title, element("div", "note", message.text)));
      break;
    }
    case "question": {
      const choices = message.options.map((option) =>
        button("option", option, () => {
          reply(option);
        }),
      );
      question = { options: element("div", "options", ...choices), other: message.other };
      add(element("div", "card", message.text, question.options));
      break;
    }
    case "end":
      busy = false;
      answer = undefined;
      break;
    case "clear":
      log.replaceChildren();
  }
  if (message.type !== "text") drawForm();
}

function submitInput(): void {
  const text = input.value.trim();
  if (!text || (busy && !question?.other)) return;
  input.value = "";
  if (question) reply(text);
  else send({ type: "submit", text });
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  const following = data.type !== "text" || log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  receive(data);
  // A finished answer is read from its start.
  if (data.type === "answer") answer?.node.scrollIntoView();
  else if (following && data.type !== "end") log.scrollTop = log.scrollHeight;
});
window.addEventListener("focus", () => {
  if (document.activeElement === document.body) input.focus();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (busy) send({ type: "cancel" });
  else submitInput();
});
input.addEventListener("keydown", (event) => {
  // While an input method is composing, Enter belongs to it.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  submitInput();
});
drawForm();
send({ type: "ready" });
