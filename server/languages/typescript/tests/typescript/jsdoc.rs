use cairn_index_fixture::check;

#[test]
fn types_parameters_results_variables_and_casts() {
    check(
        r#"
//- box.js
export class Box { open() {} }
//- use.js
/** @import { Box } from "./box.js" */ //> Box = Box
/** @param {import("./box.js").Box} box */ //> Box = Box
export function peek(box) { box.open(); }
/**
 * Mail a@b.c. @see {@link Box}
 * @template T
 * @param {number} count
 * @param {?Array.<T>=} list
 * @returns {T}
 */
export const first = (count, list) => list[0];
first(1, [new Box()]).open(); //> open = Box.open
/** @param {Box} box */
function look(box) { box.open(); } //> open = Box.open
/** @param {...Box} boxes */
function all(...boxes) { boxes[0].open(); } //> open = Box.open
/** @type {Map<string, Box>} */
const boxes = load();
boxes.get("a").open(); //> open = Box.open
function cast(value) { /** @type {Box} */ (value).open(); } //> open = Box.open
function untyped(box) { box.open(); } //> open = unresolved
class Shelf {
  constructor() {
    /** @type {Box | null} */
    this.top = null;
  }
  show() { this.top.open(); } //> open = Box.open
}
/** @throws {Box} */ //> Box = Box
/** @type {function(Box): void} */ //> Box = unresolved
let callback;
"#,
    );
}

#[test]
fn exports_typedefs_and_callbacks() {
    check(
        r#"
//- types.js
/**
 * @typedef {Object} Options
 * @property {number} [retries] - How often.
 */
/**
 * @callback Handler
 * @param {Options} options
 */
export {};
//- use.js
/** @type {import("./types.js").Options} */
const options = {}, count = options.retries; //> retries = Options.retries
/** @type {import("./types.js").Handler} */ //> Handler = Handler
export function handle(options) { return options.retries; } //> retries = Options.retries
"#,
    );
}
