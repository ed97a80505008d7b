/** What the task view and its page say to each other. */

import type { ConversationMode, Location } from "../protocol";

export type ToPage =
  | { type: "mode"; mode: ConversationMode }
  /** The user's words begin a turn. */
  | { type: "begin"; text: string }
  /** More of the model's Markdown. */
  | { type: "text"; text: string }
  /** The checked answer, in place of what was streamed last. */
  | { type: "answer"; text: string }
  | { type: "activity" | "note" | "error"; text: string }
  | { type: "plan"; uri: string; title: string; text: string }
  | { type: "question"; text: string; options: string[]; other: boolean }
  | { type: "end" | "clear" };

export type FromPage =
  | { type: "ready" | "cancel" }
  | { type: "mode"; mode: ConversationMode }
  | { type: "submit"; text: string }
  | { type: "reply"; text: string }
  | { type: "openPlace"; place: Location }
  | { type: "openPlan"; uri: string };
