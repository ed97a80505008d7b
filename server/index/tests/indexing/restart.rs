use std::fs;

use crate::disk::Project;

const FILES: &str = "//- a.rs\nfn a() {}\n//- b.rs\nfn b() {}\n//- c.ts\nfunction c() {}";

#[test]
fn a_restart_parses_only_what_changed() {
    let project = Project::new(FILES).restart(|project| {
        project.write("a.rs", "fn changed() {}");
        fs::remove_file(project.root.join("b.rs")).unwrap();
    });
    assert_eq!(["changed", "a", "b", "c"].map(|name| project.places(name).len()), [1, 0, 0, 1]);
    assert_eq!(project.index.files_read(), 1);
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.fill(0xa5),
        |bytes| bytes.iter_mut().step_by(97).for_each(|byte| *byte ^= 1),
    ];
    for damage in damages {
        let project = Project::new(FILES).restart(|project| {
            let cache = project.directories.cache_of(project.index.workspace().root()).join("facts");
            let files: Vec<_> =
                fs::read_dir(cache).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_file()).collect();
            assert!(!files.is_empty());
            for file in files {
                let mut bytes = fs::read(&file).unwrap();
                damage(&mut bytes);
                fs::write(file, bytes).unwrap();
            }
        });
        assert_eq!(["a", "b", "c"].map(|name| project.places(name).len()), [1, 1, 1]);
        let project = project.restart(|_| {});
        assert_eq!((project.places("c").len(), project.index.files_read()), (1, 0));
    }
}
