import MarkdownIt from "markdown-it";

import type { Location } from "../src/protocol";
import { button } from "./dom";

// A model's text may be steered by the files it read, so it gets no HTML, no links and no images.
const markdown = new MarkdownIt({ html: false }).disable(["link", "image", "autolink", "reference"]);

const PLACE = /((?<![\p{L}\p{N}_@./-])[\p{L}\p{N}_@./-]+\.[a-z]\w*:\d+)/u;

/** Draws Markdown in `target`. Each `FILE:LINE` outside a code block becomes a button. */
export function renderMarkdown(target: HTMLElement, text: string, open: (place: Location) => void): void {
  target.innerHTML = markdown.render(text);
  const walker = document.createTreeWalker(target, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const node of texts.filter((it) => !it.parentElement?.closest("pre"))) {
    const placeButton = (cited: string) =>
      button("link", cited, () => {
        const [file = "", line] = cited.split(":");
        open({ file, line: Number(line) });
      });
    node.replaceWith(...node.data.split(PLACE).map((part, index) => (index % 2 ? placeButton(part) : part)));
  }
}
