//! Reading spectra in every supported layout, and refusing damaged ones.
//!
//! A spectrum is a folder with two files. `spectra` names the elements, one on each line. `matrix`
//! has a row for each test: a 0 or 1 for each element, then `+` if it passed or `-` if it failed. A
//! *shard* is the spectrum of one part of a test suite.

use std::fs;
use std::io::Write;
use std::ops::ControlFlow;

use faultwise_core::strategies::{damaged, seeded};
use faultwise_faultloc::strategies::spectrum;
use faultwise_faultloc::{FormatError, Outcome, Progress, Silent, Spectrum, Version};
use proptest::prelude::*;
use proptest::sample::select;
use tempfile::TempDir;

/// Two tests on three elements. The first fails.
const MATRIX: &str = "1 1 0 -\n1 0 1 +\n";
const NAMES: &str = "a\nb\nc\n";

/// Writes files, given by their names and contents, into a new temporary folder.
fn write_folder<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

/// Reads the spectrum in these files. An error is returned as its message, without the folder's
/// path.
fn read<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Result<Spectrum, String> {
    let folder = write_folder(files);
    let prefix = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    Spectrum::open(&folder).map_err(|error| error.to_string().replace(&prefix, ""))
}

/// The spectrum of `MATRIX` and `NAMES`.
fn reference_spectrum() -> Spectrum {
    read(&[("matrix", MATRIX), ("spectra", NAMES)]).unwrap()
}

/// Formats a spectrum's `matrix` file, with this separator between cells and this line ending.
fn matrix_text(spectrum: &Spectrum, separator: &str, ending: &str) -> String {
    let row = |test: &faultwise_faultloc::Test| {
        let mut cells = vec!["0"; spectrum.elements().len()];
        for element in test.covered() {
            cells[element] = "1";
        }
        cells.push(if test.outcome() == Outcome::Failed { "-" } else { "+" });
        cells.join(separator)
    };
    spectrum.tests().iter().map(row).collect::<Vec<_>>().join(ending)
}

/// Formats a spectrum's `spectra` file.
fn names_text(spectrum: &Spectrum, ending: &str) -> String {
    spectrum.elements().collect::<Vec<_>>().join(ending)
}

fn tar(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut out = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    out.write_all(bytes).unwrap();
    out.finish().unwrap()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_spacing_gives_the_same_spectrum(
        expected in spectrum(1..=5, 1..=200),
        separator in select(&[" ", " ", "\t", ",", ";", "  ", ", "][..]),
        ending in select(&["\n", "\r\n", " \n", "\n\n", "\n \t"][..]),
        has_last_newline in any::<bool>(),
    ) {
        let matrix = matrix_text(&expected, separator, ending) + if has_last_newline { ending } else { "" };
        let files = [("matrix", matrix), ("spectra", names_text(&expected, ending))];
        prop_assert_eq!(read(&files), Ok(expected));
    }

    /// A row with doubled spaces cannot take the SIMD path, so this compares the two parsers.
    #[test]
    fn both_parsers_agree_on_a_damaged_row(
        spectrum in spectrum(2..=2, 1..=200),
        position in any::<prop::sample::Index>(),
        byte in prop_oneof![select(&b"012!+-, \n\t"[..]), 0..128_u8],
    ) {
        let mut matrix = matrix_text(&spectrum, " ", "\n").into_bytes();
        *position.get_mut(&mut matrix) = byte;
        let matrix = String::from_utf8(matrix).unwrap();
        let names = names_text(&spectrum, "\n");
        prop_assert_eq!(
            read(&[("matrix", &matrix), ("spectra", &names)]),
            read(&[("matrix", &matrix.replace(' ', "  ")), ("spectra", &names)])
        );
    }

    #[test]
    fn damaged_lists_are_read_or_refused_by_name(
        (name, file) in prop_oneof![
            (Just("matrix"), damaged([MATRIX])),
            (Just("spectra.csv"), damaged(["name;\nf():1;\n\"g(int\";int):2\nh:3;\n"])),
            (Just("tests.csv"), damaged([TEST_ROWS, "\"'=a,b\",FAIL,0,\"x\"\"\ty\"\nb,PASS,0,\n"])),
        ],
    ) {
        let files = [("matrix", MATRIX.as_bytes()), ("spectra.csv", NAMES.as_bytes()), (name, &file[..])];
        match read(&files) {
            Ok(spectrum) => prop_assert!(spectrum.tests().iter().flat_map(|test| test.covered()).all(|element| element < 3)),
            Err(message) => prop_assert!(message.contains(name), "{}", message),
        }
    }

    #[test]
    fn a_damaged_archive_is_read_or_refused_by_name(file in damaged([tar(&[("spectra", NAMES), ("matrix", MATRIX)])])) {
        let refused = Spectrum::open(write_folder(&[("s.tar", &file[..])]).path().join("s.tar")).err();
        prop_assert!(refused.is_none_or(|error| error.file.contains("s.tar")));
    }

    #[test]
    fn any_text_is_read_or_refused_by_name(
        matrix in "([01][ ,]){0,3}[-+01x ]?(\n([01] ){0,3}[-+]){0,2}",
        names in "(name\n)?([a\"é ]{0,3}\n){0,4}",
        tests in "([té,;\"]{0,3}(PASS|FAIL)?[,\n]){0,4}",
    ) {
        if let Err(message) = read(&[("matrix", matrix), ("spectra", names), ("tests.csv", tests)]) {
            prop_assert!(["matrix", "spectra", "tests.csv"].iter().any(|file| message.starts_with(file)));
        }
    }
}

#[test]
fn each_error_in_a_matrix_is_named_with_its_line() {
    let cases = [
        ("1 1 0 -\n\n1 0 +\n", "line 3: the row has 2 columns, but the one in line 1 has 3"),
        ("1 1 -\n1 0 +\n", "line 1: the row has 2 columns, but spectra names 3 elements"),
        ("1 1 0 -\n1 0 1 ?\n", "line 2: the outcome is `?`, but must be + (passed) or - (failed)"),
        ("1 2 0 -\n", "line 1: column 2 holds `2`, but must be 0 or 1"),
        ("1 1 0 1\n", "line 1: the row ends in `1` after 3 columns, without an outcome (+ or -)"),
        (
            "1 1 0 -\n1 0",
            "line 2: the file is cut off: its last row stops after 2 columns, without an outcome",
        ),
    ];
    for (matrix, message) in cases {
        assert_eq!(
            read(&[("matrix", matrix), ("spectra", NAMES)]),
            Err(format!("matrix, {message}"))
        );
    }
    assert_eq!(
        read(&[("matrix", "\n"), ("spectra", NAMES)]),
        Err("matrix: it holds no tests".into())
    );
    assert_eq!(
        read(&[("matrix", MATRIX), ("spectra", "")]),
        Err("spectra: it holds no names".into())
    );
    assert!(read(&[("matrix", MATRIX)]).unwrap_err().contains("it has no `spectra`"));
}

#[test]
fn a_matrix_that_is_cut_within_a_row_is_an_error() {
    for length in (0..7).chain(9..15) {
        assert!(read(&[("matrix", &MATRIX[..length]), ("spectra", NAMES)]).is_err(), "{length}");
    }
}

/// Reads a spectrum in GZoltar's layout, with this matrix and these rows of `tests.csv`.
fn read_gzoltar(matrix: &str, tests: &str) -> Result<Spectrum, String> {
    let names = "name\np$A#A():3\np$A#mid(int,int):5\n\"p$A#mid(int,int):6\"\n";
    let tests = format!("name,outcome,runtime,stacktrace\n{tests}");
    read(&[
        ("sfl/txt/matrix.txt", matrix),
        ("sfl/txt/spectra.csv", names),
        ("sfl/txt/tests.csv", &tests),
    ])
}

/// The rows of `tests.csv` for `MATRIX`. As in GZoltar's files, commas and quotes are not escaped.
const TEST_ROWS: &str = "p.T#one[1,2],FAIL,45,Error: \"a,PASS,b\n at p.T\np.T#two,PASS,13,\n";

#[test]
fn gzoltars_layout_is_read() {
    let spectrum = read_gzoltar(MATRIX, TEST_ROWS).unwrap();
    assert!(spectrum.elements().eq(["p$A#A():3", "p$A#mid(int,int):5", "p$A#mid(int,int):6"]));
    let names = spectrum.tests().iter().map(|test| test.name().unwrap());
    assert!(names.eq(["p.T#one[1,2]", "p.T#two"]));
    assert_eq!(spectrum.counts(1), reference_spectrum().counts(1));
}

#[test]
fn a_parameter_of_a_test_is_not_taken_for_its_outcome() {
    let tests = "T#one[1, pass, x],FAIL,45,got [a,PASS,1,b]\nT#two[a,FAIL,3],PASS,13,\n";
    let spectrum = read_gzoltar(MATRIX, tests).unwrap();
    let names = spectrum.tests().iter().map(|test| test.name().unwrap());
    assert!(names.eq(["T#one[1, pass, x]", "T#two[a,FAIL,3]"]));
}

#[test]
fn gzoltars_list_of_tests_must_agree_with_the_matrix() {
    let cases = [
        ("1 1 0 -\n", TEST_ROWS, "matrix.txt, line 1: the last row is test 1, but"),
        ("1 1 0 -\n1 0 1 -\n", TEST_ROWS, "tests.csv, line 4: the outcome of `p.T#two` differs"),
        (MATRIX, "one,SKIP,1,\ntwo,PASS,1,\n", "tests.csv, line 2: `one,SKIP,1,` has no outcome"),
        (MATRIX, "one,FAIL,1,\ntwo,SKIP,1,\n", "tests.csv, line 3: `two,SKIP,1,` has no outcome"),
    ];
    for (matrix, tests, expected) in cases {
        let message = read_gzoltar(matrix, tests).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn names_that_a_spreadsheet_split_are_refused() {
    for names in ["name,\nf():1,\ng(int,int):2\nh():3,\n", "f():1\n\"g(int\",\"int):2\"\nh():3\n"] {
        for separator in [",", ";", "\t"] {
            let names = names.replace(',', separator);
            let message = read(&[("matrix", MATRIX), ("spectra.csv", &names)]).unwrap_err();
            assert!(message.contains("a spreadsheet has split the names"), "{message}");
        }
    }
}

#[test]
fn shards_in_different_normal_forms_name_the_same_lines() {
    let files = [
        ("x/matrix", "1 -"),
        ("x/spectra", "src/caf\u{e9}.c:1"),
        ("y/matrix", "1 +"),
        ("y/spectra", "src\\cafe\u{301}.c:1"),
    ];
    let shards = write_folder(&files);
    for order in [["x", "y"], ["y", "x"]] {
        let paths = order.map(|name| shards.path().join(name));
        assert_eq!(Spectrum::open_all(&paths, &Silent).unwrap().elements().len(), 1);
    }
}

#[test]
fn names_are_kept_as_they_are() {
    for (file, header, names) in [
        ("spectra", "", ["f();", "f()", "\"f()\""]),
        ("spectra", "", ["main", "name", "a,"]),
        ("spectra.csv", "name\n", ["main", "name", "Name"]),
        ("spectra.csv", "name\n", ["int;int", "f();", "\"a\"b,"]),
    ] {
        let text = header.to_owned() + &names.join("\n");
        let spectrum = read(&[("matrix", MATRIX), (file, &text)]).unwrap();
        assert!(spectrum.elements().eq(names), "{names:?}");
    }
}

#[test]
fn columns_of_one_name_are_one_element() {
    let with_repeated_name =
        read(&[("matrix", "1 1 1 0 -\n0 0 1 1 +\n"), ("spectra", "a\nb\na\nc\n")]);
    assert_eq!(with_repeated_name, Ok(reference_spectrum()));
}

#[test]
fn compressed_members_are_read_unless_they_are_ambiguous() {
    let matrix = gzip(MATRIX.as_bytes());
    let names = gzip(NAMES.as_bytes());
    assert_eq!(
        read(&[("matrix.gz", &matrix), ("Spectra.csv.gz", &names)]),
        Ok(reference_spectrum())
    );
    assert_eq!(
        read(&[("matrix", MATRIX.as_bytes()), ("matrix.gz", &matrix), ("spectra", &names)]),
        Err("matrix.gz: matrix could be meant as well; remove one of them".into())
    );
}

#[test]
fn an_archive_is_read_if_it_is_complete_and_holds_one_spectrum() {
    let open =
        |bytes: &[u8]| Spectrum::open(write_folder(&[("s.tar", bytes)]).path().join("s.tar"));
    let cause = |bytes: &[u8]| *open(bytes).unwrap_err().cause.downcast::<FormatError>().unwrap();
    let one_spectrum = tar(&[("v1/spectra", NAMES), ("v1/matrix", MATRIX)]);
    assert_eq!(open(&gzip(&one_spectrum)).unwrap(), reference_spectrum());
    assert!(matches!(cause(&one_spectrum[..3 * 512 + 8]), FormatError::BrokenArchive { .. }));
    for blocks in [2, 4] {
        assert!(matches!(cause(&one_spectrum[..blocks * 512]), FormatError::BrokenArchive { .. }));
    }
    assert_eq!(cause(b""), FormatError::NotAnArchive);
    let compressed = gzip(&one_spectrum);
    for length in 30..compressed.len() {
        let message = open(&compressed[..length]).unwrap_err().to_string();
        assert!(message.contains("cut off"), "{message}");
    }
    assert_eq!(cause(MATRIX.as_bytes()), FormatError::NotAnArchive);
    let long_name = tar(&[(&"a".repeat(17 << 20), "")]);
    assert_eq!(cause(&long_name), FormatError::NotAnArchive);
    let too_few_names = tar(&[("matrix", MATRIX), ("spectra", "a\n")]);
    assert!(matches!(cause(&too_few_names), FormatError::NameCount { columns: 3, names: 1, .. }));
    let two_spectra = tar(&[("v1/matrix", MATRIX), ("v2/matrix", MATRIX)]);
    assert!(matches!(cause(&two_spectra), FormatError::SeveralSpectra { count: 2, .. }));
}

#[test]
fn shards_are_merged_by_name_and_none_counts_twice() {
    let files = [
        ("x/matrix", "1 1 -"),
        ("x/spectra", "a\nb"),
        ("y/matrix", "1 1 +"),
        ("y/spectra", "c\na"),
    ];
    let shards = write_folder(&files);
    let paths = ["x", "y", "y/../x", "x/matrix"].map(|name| shards.path().join(name));
    assert_eq!(Spectrum::open_all(&paths, &Silent).unwrap(), reference_spectrum());
}

#[test]
fn shards_from_windows_and_unix_name_the_same_lines() {
    let files = [
        ("x/matrix", "1 1 -"),
        ("x/spectra", "src/a.c:1\nsrc/a.c:2"),
        ("y/matrix", "1 0 +"),
        ("y/spectra", "src\\a.c:1\nsrc\\a.c:2"),
    ];
    let shards = write_folder(&files);
    for order in [["x", "y"], ["y", "x"]] {
        let paths = order.map(|name| shards.path().join(name));
        assert_eq!(Spectrum::open_all(&paths, &Silent).unwrap().elements().len(), 2);
    }
}

#[test]
fn a_long_read_can_be_cancelled() {
    let long_spectrum = write_folder(&[("matrix", &*MATRIX.repeat(300_000)), ("spectra", NAMES)]);
    let stop = |progress: &Progress<'_>| {
        assert!(progress.done > 0);
        ControlFlow::Break(())
    };
    let error = Spectrum::open_with(&long_spectrum, &stop).unwrap_err();
    assert_eq!(error.cause.downcast_ref(), Some(&FormatError::Cancelled));
}

#[test]
fn versions_come_from_folders_and_archives_in_order() {
    let archive = tar(&[("p/v2/matrix", MATRIX), ("p/v2/spectra", NAMES), ("p/v2/faults", "c")]);
    let mut files = vec![
        ("p/v10/matrix", MATRIX.as_bytes()),
        ("p/v10/spectra", NAMES.as_bytes()),
        ("more.tar", &archive),
        ("p/v10/faults", b"b\n"),
    ];
    let versions = Version::open_all(write_folder(&files)).unwrap();
    let found =
        versions.iter().map(|version| (&*version.program, &*version.name, version.faults[0]));
    assert!(found.eq([("p", "v2", 2), ("p", "v10", 1)]));

    files[3].1 = b"b\nd\n";
    let message = Version::open_all(write_folder(&files)).unwrap_err().to_string();
    assert!(message.ends_with("faults, line 2: the fault `d` is not an element of the spectrum"));
}
