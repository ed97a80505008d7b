import type { Event, EventSeverity } from "./protocol";

const PREFIXES: Record<Exclude<EventSeverity, "debug" | "output">, string> = {
  info: "",
  success: "✓ ",
  warning: "! ",
  error: "✗ ",
};

/** Returns the text that `event` adds to the run's output channel. */
export function formatEvent({ event, severity, text }: Event): string {
  if (severity === "debug") return "";
  if (severity === "output") return text;
  const separator = event === "plan_started" || event === "step_started" ? "\n" : "";
  return `${separator}${PREFIXES[severity]}${text}\n`;
}
