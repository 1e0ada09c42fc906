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
    for file in files {
        fs::write(folder.join(file), file).unwrap();
    }
    git(folder, &["add", "--all"]);
    git(folder, &["commit", "--no-gpg-sign", "--message", "Change"]);
}

#[test]
#[ignore = "needs git"]
fn a_change_is_everything_that_differs_from_the_merge_base() {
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
    assert_eq!(changed.tracked, ["edited", "src/old", "src/é \"new\""]);
    assert_eq!(changed.untracked, ["untracked"]);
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
fn git_settings_do_not_hide_changes() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    git(root, &["init"]);
    fs::create_dir(root.join("lib")).unwrap();
    fs::write(root.join(".gitmodules"), "[submodule \"lib\"]\npath = lib\nignore = all\n").unwrap();
    let point_submodule_at = |digit: &str| {
        let entry = format!("160000,{},lib", digit.repeat(40));
        git(root, &["update-index", "--add", "--cacheinfo", &entry]);
    };
    point_submodule_at("a");
    commit(root, &["assumed", "deleted", "same", "skipped", "sparse"]);
    point_submodule_at("b");
    git(root, &["config", "diff.ignoreSubmodules", "all"]);
    git(root, &["update-index", "--assume-unchanged", "assumed", "deleted", "same"]);
    git(root, &["update-index", "--skip-worktree", "skipped", "sparse"]);
    for file in ["assumed", "skipped"] {
        fs::write(root.join(file), "edited").unwrap();
    }
    for file in ["deleted", "sparse"] {
        fs::remove_file(root.join(file)).unwrap();
    }
    let changed = Repository::around(root).changed_files("HEAD").unwrap();
    assert_eq!(changed.tracked, ["assumed", "deleted", "lib", "skipped"]);
}

#[test]
#[ignore = "needs git"]
fn changed_lines_are_those_of_the_working_tree_below_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let inner = root.join("inner");
    git(root, &["init"]);
    fs::create_dir(&inner).unwrap();
    let name = if cfg!(unix) { "é \"b\"\t\\t\u{1}" } else { "é b" };
    fs::write(inner.join(name), "1\n2\n3\n4\n5\n6\n").unwrap();
    commit(root, &["outside"]);
    fs::write(inner.join(name), "1\n++ two\nmore\n3\n4\n6\n").unwrap();
    fs::write(root.join("outside"), "").unwrap();
    fs::write(inner.join("new"), "").unwrap();
    let expected = [(name.into(), 2..=3), (name.into(), 5..=6), ("new".into(), 1..=u32::MAX)];
    assert_eq!(Repository::around(inner).changed_lines("HEAD").unwrap(), expected);
}
