//! Changed files, in real repositories.

use std::fs;
use std::path::Path;
use std::process::Command;

use faultwise_runner::{GitError, Repository};

fn git(folder: &Path, arguments: &[&str]) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments);
    assert!(git.current_dir(folder).output().unwrap().status.success(), "{arguments:?}");
}

fn commit(folder: &Path, files: &[&str]) {
    files.iter().for_each(|file| fs::write(folder.join(file), file).unwrap());
    git(folder, &["add", "--all"]);
    git(folder, &["commit", "--no-gpg-sign", "--message", "Change"]);
}

#[test]
#[ignore = "needs git"]
fn a_change_is_all_that_differs_from_the_fork() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    git(root, &["init", "--initial-branch", "main"]);
    fs::create_dir(root.join("src")).unwrap();
    fs::write(root.join(".gitignore"), "ignored\n").unwrap();
    commit(root, &["src/old", "edited", "same"]);
    git(root, &["branch", "topic"]);
    commit(root, &["only-on-main"]);
    git(root, &["switch", "topic"]);
    git(root, &["mv", "src/old", "src/é \"new\""]);
    commit(root, &[]);
    for file in ["edited", "untracked", "ignored"] {
        fs::write(root.join(file), "more").unwrap();
    }

    let repository = Repository::around(root.join("src"));
    let changed = repository.changed_files("main").unwrap();
    assert_eq!(changed, ["edited", "src/old", "src/é \"new\"", "untracked"]);
    let head = repository.head().unwrap();
    assert_eq!(head.branch.as_deref(), Some("topic"));
    assert_eq!(head.commit, repository.commit("HEAD").ok());
    assert_eq!(head.edited, [root.canonicalize().unwrap().join("edited")]);
    assert_ne!(repository.commit("main").unwrap(), repository.commit("HEAD").unwrap());

    for revision in ["mian", "--all", "^main", "main..topic", "same", ""] {
        let error = repository.changed_files(revision).unwrap_err();
        assert!(matches!(error, GitError::UnknownRevision { .. }), "{revision}: {error}");
    }
    git(root, &["checkout", "--orphan", "apart"]);
    commit(root, &[]);
    assert!(matches!(repository.changed_files("main"), Err(GitError::NoCommonAncestor { .. })));
}

#[test]
#[ignore = "needs git"]
fn changed_lines_are_those_of_the_working_tree_below_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let (root, inner) = (folder.path(), folder.path().join("inner"));
    git(root, &["init"]);
    fs::create_dir(&inner).unwrap();
    let name = if cfg!(unix) { "é \"b\"\t\\t" } else { "é b" };
    fs::write(inner.join(name), "1\n2\n3\n4\n5\n6\n").unwrap();
    commit(root, &["outside"]);
    fs::write(inner.join(name), "1\n++ two\nmore\n3\n4\n6\n").unwrap();
    [root.join("outside"), inner.join("new")].iter().for_each(|file| fs::write(file, "").unwrap());
    let expected = [(name.into(), 2..=3), (name.into(), 5..=6), ("new".into(), 1..=u32::MAX)];
    assert_eq!(Repository::around(inner).changed_lines("HEAD").unwrap(), expected);
}
