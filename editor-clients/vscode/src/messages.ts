import * as vscode from "vscode";
import { MessageType, ResponseError } from "vscode-languageclient/node";

import type { Error as Failure } from "./protocol";

/**
 * Notifications, prompts and tree messages turn `[a](command:b)` into a link that runs a command, and `$(c)` into
 * an icon. Text from a file or a model goes through this first; the zero-width space keeps it looking the same.
 */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export async function notify(type: MessageType, text: string, ...buttons: string[]): Promise<string | undefined> {
  const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
  const show =
    type === MessageType.Error
      ? showErrorMessage
      : type === MessageType.Warning
        ? showWarningMessage
        : showInformationMessage;
  return show(inert(text), ...buttons);
}

export function failureOf(error: unknown): Failure | undefined {
  return error instanceof ResponseError ? (error.data as Failure | undefined) : undefined;
}

/** The cause and the next step. */
export function describe(error: unknown): string {
  const failure = failureOf(error);
  if (failure?.hint) return `${failure.message}\nNext: ${failure.hint}`;
  return error instanceof Error ? error.message : String(error);
}

export function report(error: unknown): void {
  void notify(MessageType.Error, describe(error));
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString()} ${noun}${amount === 1 ? "" : "s"}`;
}
