//! Mentions that no reference accounts for, and the user's answers to them.

use cairn_change::{ChangeError, SiteAnswers};

use crate::fixture::{
    assert_ambiguous, assert_applies, assert_applies_with, assert_refused, create_answers, stage_operation,
};

const UNTYPED_CALLS: &str = "
        //- a.ts
        export class Door { «close|shut»() {} }
        export function leave(door) { door.«close|shut»(); }
        export function finish(file) { file.close(); }
        export function take(door) { const { «close|shut: close» } = door; }
        new Door().«close|shut»();
        // Call «close|shut» first.";

#[test]
fn lists_ambiguous_sites_with_their_source_lines() {
    assert_ambiguous("Door.close -> shut", &["a.ts:2", "a.ts:3", "a.ts:4"], UNTYPED_CALLS);
    assert_refused("Door.close -> shut", "\n      export function finish(file) { file.close(); }", UNTYPED_CALLS);
}

#[test]
fn changes_included_sites_and_keeps_excluded_ones() {
    let answers = create_answers(&["a.ts:2", "a.ts:4", "a.ts:6"], &["a.ts:3"]);
    assert_applies_with("Door.close -> shut", &answers, UNTYPED_CALLS);
}

#[test]
fn prefers_the_answer_for_a_line_to_that_for_its_file() {
    assert_applies_with("Door.close -> shut", &create_answers(&["a.ts", "a.ts:6"], &["a.ts:3"]), UNTYPED_CALLS);
}

#[test]
fn rejects_a_stale_inclusion_and_the_exclusion_of_a_certain_reference() {
    let stage = |answers| stage_operation("Door.close -> shut", &answers, UNTYPED_CALLS).map(drop);
    assert!(matches!(stage(create_answers(&["a.ts:99"], &["a.ts"])), Err(ChangeError::StaleSite(_))));
    assert!(matches!(stage(create_answers(&[], &["a.ts", "a.ts:5"])), Err(ChangeError::RequiredSite(_))));
}

#[test]
fn lists_a_name_in_a_minified_file_unless_it_is_an_unrelated_bundle() {
    let padding = "A".repeat(60_000);
    let format_fixture = |code: &str| {
        format!("//- lib.ts\nexport function «hello|greet»() {{}}\n//- main.js\n{code} const logo = '{padding}';")
    };
    let importer = format_fixture("import { «hello|greet» } from './lib'; «hello|greet»();");
    assert_ambiguous("hello -> greet", &["main.js:1"], &importer);
    assert_applies_with("hello -> greet", &create_answers(&["main.js:1"], &[]), &importer);
    assert_applies("hello -> greet", &format_fixture("function hello() {} hello();"));
}

#[test]
fn lists_a_name_in_scripts_and_configuration_but_not_in_prose() {
    let fixture = "
        //- src/jobs.js
        exports.run = () => 1;
        //- views/status.ejs
        <% const jobs = require('../src/jobs'); %>
        <%= jobs.run() %>
        //- serverless.yml
        handler: src/jobs.run
        run: other
        # src/jobs.run is the entry
        //- CHANGELOG.md
        Added src/jobs.run.
        //- tool.py
        def run(): pass";
    assert_ambiguous("run -> start", &["serverless.yml:1", "views/status.ejs:2"], fixture);
}

#[test]
fn warns_of_a_compound_name_in_another_language() {
    let fixture = "//- a.ts\nexport function loadUser() {}\n//- tool.py\ncall('loadUser')\n//- README.md\nloadUser";
    let list_warnings = |answers| stage_operation("loadUser -> readUser", &answers, fixture).unwrap().take_warnings();
    assert_eq!(
        list_warnings(SiteAnswers::default()).iter().map(|site| site.path.as_str()).collect::<Vec<_>>(),
        ["tool.py"]
    );
    assert!(list_warnings(create_answers(&[], &["tool.py:1"])).is_empty());
}

#[test]
fn lists_paths_to_a_moved_file_and_respells_them_in_their_own_style() {
    let fixture = "
        //- «src/job.ts|src/jobs/run.ts»
        export {};
        //- Dockerfile
        # Runs src/job.ts
        CMD node «src/job.ts|src/jobs/run.ts»
        //- bin/cli
        require('«../src/job|../src/jobs/run»');
        //- index.html
        <script src=\"«/src/job.ts|/src/jobs/run.ts»\"></script>
        //- src/spawn.ts
        /* Starts ./job.ts */ fork('«./job.js|./jobs/run.js»'); const route = '/job'; response.job.ts;
        //- other/job.ts
        //- other/run.sh
        node ./job.ts
        //- README.md
        See src/job.ts.";
    let sites = ["Dockerfile:2", "bin/cli:1", "index.html:1", "src/spawn.ts:1"];
    assert_ambiguous("src/job.ts => src/jobs/run.ts", &sites, fixture);
    assert_applies_with("src/job.ts => src/jobs/run.ts", &create_answers(&sites, &[]), fixture);
}

#[test]
fn lists_the_relative_paths_of_a_moved_stylesheet() {
    let fixture = "//- «a.css|css/a.css»\np { background: url(«./dot.png|../dot.png») }\n//- dot.png\n";
    assert_applies_with("a.css => css/a.css", &create_answers(&["a.css:1"], &[]), fixture);
    assert_ambiguous("a.css => css/a.css", &["a.css:1"], fixture);
}

#[test]
fn lists_paths_into_a_moved_directory_but_not_those_inside_it() {
    let fixture = "//- app/a.sh\n. ./b.sh\n//- app/b.sh\n//- ci.yml\nname: app\npaths: app/**\nrun: app/a.sh";
    assert_ambiguous("app => web", &["ci.yml:2", "ci.yml:3"], fixture);
}
