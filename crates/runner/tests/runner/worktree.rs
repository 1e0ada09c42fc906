//! Tests of the scratch copy.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use faultwise_runner::Worktree;

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn a_copy_follows_the_project_and_keeps_its_own_build() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("project");
    let open = || Worktree::open_in(&project, folder.path().join("cache")).unwrap();
    for name in
        ["kept.rs", "edited.rs", "mutated.rs", "old/removed.rs", "target/CACHEDIR.TAG", ".git/HEAD"]
    {
        write(&project.join(name), "first");
    }
    let mut copy = open();
    let root = copy.root().to_owned();
    assert!(!root.join("target").exists() && !root.join(".git").exists());
    let modified = |name: &str| root.join(name).metadata().unwrap().modified().unwrap();
    let kept_time = modified("kept.rs");
    copy.write("mutated.rs", "mutant").unwrap();
    write(&root.join("target/CACHEDIR.TAG"), "built");
    drop(copy);

    write(&project.join("edited.rs"), "second");
    fs::remove_dir_all(project.join("old")).unwrap();
    let _copy = open();
    let read = |name: &str| fs::read_to_string(root.join(name)).unwrap();
    assert_eq!(
        ["edited.rs", "mutated.rs", "target/CACHEDIR.TAG"].map(read),
        ["second", "first", "built"]
    );
    assert!(!root.join("old").exists() && modified("kept.rs") == kept_time);
}

#[test]
fn no_edit_reaches_the_project_or_any_other_file() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("project");
    write(&project.join("a.py"), "original");
    write(&folder.path().join("outside.py"), "original");
    symlink(project.join("a.py"), project.join("inner.py")).unwrap();
    symlink("../outside.py", project.join("outer.py")).unwrap();

    // The cache may lie within the project, as it often does in CI.
    let mut copy = Worktree::open_in(&project, project.join("cache")).unwrap();
    copy.write("inner.py", "mutant").unwrap();
    assert_eq!(fs::read_to_string(copy.root().join("a.py")).unwrap(), "mutant");
    assert!(
        copy.write("outer.py", "mutant").is_err()
            && copy.write(project.join("a.py"), "mutant").is_err()
    );
    for file in [project.join("a.py"), copy.root().join("outer.py")] {
        assert_eq!(fs::read_to_string(file).unwrap(), "original");
    }
    assert!(!copy.root().join("cache").exists());
}
