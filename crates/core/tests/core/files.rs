use std::{fs, io};

use faultwise_core::model_file::{self, Stored};
use faultwise_core::strategies::{damaged, seeded};
use faultwise_core::{write_whole, write_whole_folder};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Pair(f64, f32);

impl Stored for Pair {
    const KIND: &'static str = "test/pair";
    const VERSION: u32 = 1;
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn floats_keep_every_bit_and_a_cut_file_is_refused(a: f64, b: f32, cut: prop::sample::Index) {
        let bytes = model_file::to_bytes(&Pair(a, b))?;
        let Pair(first, second) = model_file::from_bytes(&bytes)?;
        prop_assert_eq!((first.to_bits(), second.to_bits()), (a.to_bits(), b.to_bits()));
        prop_assert!(model_file::from_bytes::<Pair>(&bytes[..cut.index(bytes.len() - 1)]).is_err());
    }

    #[test]
    fn a_damaged_file_is_refused_or_can_be_saved_again(file in damaged([PAIR])) {
        if let Ok(pair) = model_file::from_bytes::<Pair>(&file) {
            prop_assert_eq!(model_file::to_bytes(&pair).is_ok(), pair.1.is_finite());
        }
    }
}

const PAIR: &str = "{\r\n\"kind\": \"test/pair\", \"version\": 1,\r\n\"model\": [0.5, 2]}\r\n";

#[test]
fn a_byte_order_mark_or_utf_16_changes_nothing() {
    let marked = format!("\u{FEFF}{PAIR}");
    let utf_16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    for bytes in [marked.clone().into_bytes(), utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)] {
        assert_eq!(model_file::from_bytes::<Pair>(&bytes).unwrap(), Pair(0.5, 2.0));
    }
    let error = model_file::from_bytes::<Pair>(b"\x1F\x8B\x08").unwrap_err();
    assert!(error.to_string().contains("not text"));
}

#[test]
fn depth_and_size_are_limited() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Tree(Vec<Tree>);
    impl Stored for Tree {
        const KIND: &'static str = "test/tree";
        const VERSION: u32 = 1;
    }
    let nested = ["[", "]"].map(|bracket| bracket.repeat(1_000_000)).concat();
    let deep = format!(r#"{{"kind":"test/tree","version":1,"model":{nested}}}"#);
    let error = model_file::from_bytes::<Tree>(deep.as_bytes()).unwrap_err();
    assert!(error.to_string().contains("recursion limit"));

    // Only there is a file of holes sure to take no room.
    if cfg!(target_os = "linux") {
        let huge = tempfile::NamedTempFile::new().unwrap();
        huge.as_file().set_len(5 << 30).unwrap();
        assert!(model_file::load::<Tree>(&huge).unwrap_err().to_string().contains("4 GiB"));
    }
}

#[test]
fn a_newer_file_is_refused_by_name_and_left_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.json");
    let newer = r#"{"kind":"test/pair","version":2,"model":"new"}"#;
    fs::write(&path, newer).unwrap();
    let expected =
        r#"m.json: it is version 2 of "test/pair", and this release knows only up to version 1"#;
    assert!(model_file::load::<Pair>(&path).unwrap_err().to_string().ends_with(expected));
    assert!(model_file::save(&Pair(1.0, 2.0), &path).unwrap_err().to_string().ends_with(expected));
    assert_eq!(fs::read_to_string(&path).unwrap(), newer);
}

#[test]
fn another_kind_is_named() {
    let other = model_file::from_bytes::<Pair>(br#"{"kind":"svm","version":9,"model":1}"#);
    assert_eq!(
        other.unwrap_err().to_string(),
        r#"it holds a model of kind "svm", where "test/pair" was expected"#
    );
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_litter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.json");
    model_file::save(&Pair(1.0, 2.0), &path).unwrap();
    assert!(model_file::save(&Pair(f64::NAN, 0.0), &path).is_err());
    let full_disk = write_whole(&path, |out| {
        out.write_all(&[0; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_eq!(full_disk.unwrap_err().kind(), io::ErrorKind::StorageFull);
    assert_eq!(model_file::load::<Pair>(&path).unwrap(), Pair(1.0, 2.0));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("file");
    let link = folder.path().join("link");
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    write_whole(&link, |out| out.write_all(b"new")).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

fn names_in(folder: &std::path::Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_write_removes_abandoned_temporary_files_but_not_those_in_use() {
    let folder = tempfile::tempdir().unwrap();
    for name in [".faultwise-0123456789abcdef.partial", ".faultwise-notes.partial", ".tmpAbC123"] {
        fs::write(folder.path().join(name), "half").unwrap();
    }
    write_whole(folder.path().join("outer"), |out| {
        write_whole(folder.path().join("inner"), |out| out.write_all(b"inner"))?;
        out.write_all(b"outer")
    })
    .unwrap();
    assert_eq!(
        names_in(folder.path()),
        [".faultwise-notes.partial", ".tmpAbC123", "inner", "outer"]
    );
}

#[cfg(unix)]
#[test]
fn a_link_to_a_missing_file_is_followed() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("file", folder.path().join("link")).unwrap();
    write_whole(folder.path().join("link"), |out| out.write_all(b"new")).unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("file")).unwrap(), "new");
}

#[test]
fn the_files_of_a_folder_are_replaced_together_or_not_at_all() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("set");
    let write = |text: &str, failing: &str| {
        write_whole_folder(&folder, &["a", "b"], |name, out| {
            if name == failing {
                Err(io::ErrorKind::StorageFull.into())
            } else {
                write!(out, "{text}")
            }
        })
    };
    let contents = || ["a", "b"].map(|name| fs::read_to_string(folder.join(name)).unwrap());

    assert!(write("first", "b").is_err());
    assert!(names_in(parent.path()).is_empty());
    write("first", "").unwrap();
    fs::write(folder.join("other"), "kept").unwrap();
    assert!(write("second", "b").is_err());
    assert_eq!(contents(), ["first", "first"]);
    write("third", "").unwrap();
    assert_eq!(contents(), ["third", "third"]);
    assert_eq!(names_in(&folder), ["a", "b", "other"]);
    assert!(!folder.join("a").is_symlink());
}

#[cfg(unix)]
#[test]
fn a_folder_that_a_killed_writer_left_is_restored() {
    use std::os::unix::fs::symlink;

    // The writer was killed after it had turned the files into links, and before it switched them.
    let folder = tempfile::tempdir().unwrap();
    let staging = folder.path().join(".faultwise-staging");
    fs::create_dir_all(staging.join("old")).unwrap();
    fs::write(staging.join("old/a"), "old").unwrap();
    symlink("old", staging.join("current")).unwrap();
    for name in ["a", "b"] {
        symlink(format!(".faultwise-staging/current/{name}"), folder.path().join(name)).unwrap();
    }
    let failed = write_whole_folder(&folder, &["a", "b"], |_, _| Err(io::Error::other("full")));
    assert!(failed.is_err());
    assert_eq!(names_in(folder.path()), ["a"]);
    assert_eq!(fs::read_to_string(folder.path().join("a")).unwrap(), "old");
}
