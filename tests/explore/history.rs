use crate::{app, places};

#[test]
fn the_diff_is_the_symbols_whose_code_changed() {
    let app = app();
    app.commit_all();
    let index = std::fs::read(app.path(".git/index")).unwrap();
    assert_eq!(places(&app.json(&["impact", "--diff"])["subjects"]), [""; 0]);
    let edited = app.read("src/util/sum.ts").replace("prices.length", "0").replace("parkCar() {}", "parkCar() {\n}");
    app.write("src/util/sum.ts", format!("// Sums.\n{edited}"));
    app.write("src/new.ts", "export function fresh() {}\n");
    let impact = app.json(&["impact", "--diff"]);
    assert_eq!(places(&impact["subjects"]), ["fresh src/new.ts:1", "sumPrices src/util/sum.ts:2"]);
    assert_eq!(places(&impact["layers"][0]), ["total src/cart.ts:4"]);
    assert_eq!(std::fs::read(app.path(".git/index")).unwrap(), index);
}

#[test]
fn the_diff_counts_space_in_strings_and_lines_that_look_like_comments() {
    let app = app();
    let source = |gap: &str, factor: u8, note: &str| {
        format!(
            "const joined = 'a,{gap}b';\nconst link = `http://a/{factor}`;\nconst area = 2\n  * {factor};\n\
             function same() {{\n/*\n * {note}\n */ return{gap}(1);\n// {note}\n}}\n\
             function odd(it: string) {{ return it.replace(/['/*]/, '') + '//{factor}'; }}\n"
        )
    };
    app.write("values.ts", source("", 3, "it's old"));
    app.commit_all();
    app.write("values.ts", source(" ", 4, "new"));
    let changed = places(&app.json(&["impact", "--diff"])["subjects"]);
    assert_eq!(changed, ["joined values.ts:1", "link values.ts:2", "area values.ts:3", "odd values.ts:11"]);
}

#[test]
fn a_removed_function_reaches_the_code_that_still_names_it() {
    let app = app();
    app.commit_all();
    std::fs::remove_file(app.path("src/util/sum.ts")).unwrap();
    let impact = app.json(&["impact", "--diff"]);
    assert!(places(&impact["removed"]).contains(&"sumPrices src/util/sum.ts:1".to_owned()));
    assert_eq!(places(&impact["layers"][0]), ["cart.ts src/cart.ts:1", "total src/cart.ts:4"]);
    assert_eq!(places(&impact["entry_points"]), ["main src/main.ts:2"]);
}

#[test]
fn a_brief_cites_the_commit_that_renamed_or_removed_what_is_asked_about() {
    let app = app();
    app.commit_all();
    let changes = |question| {
        let brief = app.json(&["explore", question]);
        let commits = brief["commits"].as_array().unwrap();
        assert!(commits.iter().all(|it| brief["text"].as_str().unwrap().contains(it["hash"].as_str().unwrap())));
        commits.iter().map(|it| it["change"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(changes("sumPrices"), [""; 0]);
    app.write("src/util/sum.ts", "export function addUp(prices: number[]) {\n  return prices.length;\n}\n");
    app.commit_all();
    assert_eq!(changes("sumPrices"), ["replaced `sumPrices` with `addUp` in src/util/sum.ts"]);
    assert_eq!(changes("where do we park the car?"), ["removed `parkCar` from src/util/sum.ts"]);
    assert_eq!(changes("the total of a cart"), [""; 0]);
}

#[test]
#[cfg(unix)]
fn no_program_that_the_repository_configures_is_run() {
    let app = app();
    app.write(".gitattributes", "*.ts filter=own diff=own\n");
    app.commit_all();
    app.write("src/util/sum.ts", "export function addUp() {}\n");
    app.commit_all();
    let mark = app.scratch("ran");
    for key in ["filter.own.clean", "diff.own.textconv", "diff.own.command", "diff.external", "core.fsmonitor"] {
        app.git(&["config", key, &format!("touch '{}'; cat", mark.display())]);
    }
    app.git(&["config", "filter.own.required", "true"]);
    // At the same size, git has to read the file to know.
    app.write("src/util/sum.ts", "export function sumUp() {}\n");

    assert_eq!(places(&app.json(&["impact", "--diff"])["subjects"]), ["sumUp src/util/sum.ts:1"]);
    assert_eq!(app.json(&["explore", "sumPrices"])["commits"].as_array().unwrap().len(), 1);
    assert!(!mark.exists());
    app.git(&["-c", "core.fsmonitor=false", "status"]);
    assert!(mark.exists(), "git itself would have run the filter");
}
