//! The commands that ask about the code, through the binary.

mod commands;
mod diff_users;
mod download_retries;
mod history;
mod models;
mod tiny;

use cairn_test_support::Project;
use serde_json::Value;

fn app() -> Project {
    Project::new(&[
        ("package.json", "{}"),
        ("src/main.ts", "import { total } from './cart';\nexport function main() {\n  total([1]);\n}\n"),
        (
            "src/cart.ts",
            "import { sumPrices } from './util/sum';\n/** Adds up the cart. */\nexport function total(prices: number[]) {\n  return sumPrices(prices);\n}\n",
        ),
        (
            "src/util/sum.ts",
            "export function sumPrices(prices: number[]) {\n  return prices.length;\n}\nexport function parkCar() {}\n",
        ),
    ])
}

/// `NAME FILE:LINE` for each place of a list.
fn places(list: &Value) -> Vec<String> {
    let cite = |it: &Value| format!("{} {}:{}", it["name"].as_str().unwrap(), it["file"].as_str().unwrap(), it["line"]);
    list.as_array().unwrap().iter().map(cite).collect()
}
