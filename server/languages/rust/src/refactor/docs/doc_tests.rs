//! Doc tests, resolved as the programs that they are: each is a file of its own in a fork.

use cairn_language_api::refactor::Rewrite;
use cairn_language_api::refactor::text::{get_line_number, has_word};
use cairn_language_api::{Database, FileId, Name, RelPath, Site, Span, SymbolId};

use super::comments::{Block, Page};
use crate::syntax::Tokens;

const OPENING: &str = "fn main() {";

pub(super) struct DocTests {
    pub fork: Box<dyn Database>,
    name: Name,
    tests: Vec<DocTest>,
}

pub(super) struct DocTest {
    path: RelPath,
    /// After `OPENING`, the page's text from `start` on, with blanks for all that is not code.
    program: String,
    page: FileId,
    start: u32,
    first_line: u32,
    must_compile: bool,
}

impl DocTests {
    pub fn for_symbol(database: &dyn Database, pages: &[Page], symbol: SymbolId) -> Self {
        let mut tests = Vec::new();
        for (page, block) in pages.iter().flat_map(|page| page.blocks.iter().map(move |block| (page, block))) {
            if block.lines.iter().any(|line| has_word(&page.text[line.clone()], database.name_of(symbol))) {
                let directory = database.file(page.source).path.parent().unwrap_or_default();
                let path = directory.join(&format!("doc test {}/main.rs", tests.len()));
                tests.extend(path.ok().map(|path| DocTest::new(path, page, block)));
            }
        }
        let programs = tests.iter().map(|test| (test.path.clone(), Some(test.program.as_str().into())));
        let fork = database.create_fork(programs.collect());
        DocTests { fork, name: database.symbol(symbol).name, tests }
    }

    /// Visits each reference by the symbol's name, whatever it stands for.
    pub fn visit_uses(&self, mut visit: impl FnMut(&DocTest, &Tokens, &Site)) {
        for test in &self.tests {
            let tokens = Tokens::new(&test.program);
            let sites = self.fork.id_of(&test.path).map(|file| self.fork.sites_in(file)).unwrap_or_default();
            sites.iter().filter(|site| site.reference.name == self.name).for_each(|site| visit(test, &tokens, site));
        }
    }
}

impl DocTest {
    fn new(path: RelPath, page: &Page, block: &Block) -> Self {
        let start = block.lines[0].start;
        let mut program = OPENING.to_owned();
        for line in &block.lines {
            // `#` hides a line from readers, not from the compiler.
            let written = page.text[line.clone()].trim_start_matches([' ', '\t']);
            let code =
                written.strip_prefix('#').filter(|rest| rest.starts_with(char::is_whitespace)).unwrap_or(written);
            let skipped = &page.text[start + program.len() - OPENING.len()..line.end - code.len()];
            program.extend(skipped.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            program.push_str(code);
        }
        program.push_str("\n}");
        let first_line = get_line_number(&page.text, (start..start).into());
        DocTest { path, program, page: page.file, start: start as u32, first_line, must_compile: block.must_compile }
    }

    /// `span` is of the program.
    pub fn replace(&self, rewrite: &mut Rewrite, span: Span, text: String) {
        let [start, end] = [span.start, span.end].map(|offset| self.start + offset - OPENING.len() as u32);
        rewrite.replace(self.page, Span { start, end }, text);
    }

    pub fn add_ambiguous_site(&self, rewrite: &mut Rewrite, site: &Site, reason: &str) {
        if self.must_compile {
            rewrite.add_ambiguous_site(self.page, self.first_line + site.reference.line - 1, reason);
        }
    }
}
