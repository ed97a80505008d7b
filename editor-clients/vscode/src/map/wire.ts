/** What the map's panel and its page say to each other. */

import type { Map as ModuleMap } from "../protocol";

export interface ToPage extends ModuleMap {
  /** The folder that is shown; empty for the workspace. */
  path: string;
}

/** A folder to look inside, or a file to open. */
export interface FromPage {
  path: string;
}
