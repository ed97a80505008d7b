/** The argument of an editor command. Without a plan, the daemon takes the latest run. */
export interface Target {
  /** A plan's URI, or the number of a run. */
  plan?: string;
  step?: string;
  text?: string;
}
