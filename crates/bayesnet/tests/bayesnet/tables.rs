//! Tests of reading data from CSV.

use std::fmt::Write;

use faultwise_bayesnet::{Column, CsvReader, Data, Evidence, Variable};
use faultwise_core::strategies::seeded;
use proptest::prelude::*;
use tempfile::NamedTempFile;

use crate::assert_fails;

fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn rows(data: &Data) -> Vec<String> {
    (0..data.rows())
        .map(|row| data.row(row).map(|cell| cell.unwrap_or("?")).collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn only_empty_cells_are_missing() {
    let table = file("b;a\nNone;<5\nNA;\n\n;10\nNone;9\n");
    let data = CsvReader::new().open(&table).unwrap();
    assert_eq!(rows(&data), ["<5 None", "? NA", "10 ?", "9 None"]);
    assert_eq!(data.variables()[0].states(), ["9", "10", "<5"]);
    assert_eq!(CsvReader::new().missing("NA").open(&table).unwrap().missing_cells(), 3);
}

#[test]
fn a_whole_number_that_pandas_gave_a_fraction_finds_its_state() {
    let clean = CsvReader::new().open(file("level,x\n1,a\n,a\n3,b\n")).unwrap();
    let reader = CsvReader::new().variables(clean.variables());
    assert_eq!(rows(&reader.open(file("level,x\n1.0,a\n,a\n3.0,b\n")).unwrap()), rows(&clean));
}

#[test]
fn two_versions_are_not_read_as_one_state() {
    let reader = CsvReader::new().variables(&[Variable::new("version", ["1.1", "2"]).unwrap()]);
    assert_fails(reader.open(file("version\n1.1\n1.10\n")), "line 3, column \"version\"");
}

#[test]
fn ids_and_measurements_are_named_and_can_be_dropped_binned_or_kept() {
    let mut text = String::from(",id,row,ms,kind\n");
    for n in 0..100 {
        writeln!(text, "{n},u{n},{n},{}.25,k{}", n * n, n % 3).unwrap();
    }
    let table = file(&text);
    let message = "the columns \"id\", \"row\" hold ids, not states, and the column \"ms\" holds raw measurements";
    assert_fails(CsvReader::new().open(&table), message);
    let reader = CsvReader::new().drop("ID").keep("row").bins(3);
    let data = reader.open(&table).unwrap();
    assert_eq!(data.variables()[1].states(), ["<1060", "1060..4300", ">=4300"]);
    assert_eq!(CsvReader::new().drop("id").variables(data.variables()).open(&table).unwrap(), data);
}

#[test]
fn stray_text_does_not_hide_measurements() {
    let mut text = String::from("size;kind\n?;a\n");
    for n in 0..400 {
        writeln!(text, "{},5;a", n % 50).unwrap();
    }
    let table = file(&text);
    let reader = CsvReader::new;
    assert_fails(reader().open(&table), "\"size\" holds raw measurements");
    assert_fails(reader().missing("?").open(&table), "\"size\" holds raw measurements");
    assert_fails(reader().bins(2).open(&table), "line 2, column \"size\": \"?\" is not a number");
    let data = reader().missing("?").bins(2).open(&table).unwrap();
    assert_eq!(data.variables()[1].states(), ["<25", ">=25"]);
    assert_eq!(data.missing_cells(), 1);
    assert_eq!(reader().missing("?").variables(data.variables()).open(&table).unwrap(), data);
}

#[test]
fn bad_tables_are_named_with_their_line() {
    let read = |text| CsvReader::new().open(file(text));
    assert_fails(read("a,a\nx,y\n"), "\"a\" appears twice");
    assert_fails(read("a,b\n"), "no rows");
    assert_fails(read("a,b,c\nx,y,z\nx,y,z\nx,y"), "line 4: the file is cut off");
    assert_fails(read("a,b\nx,\ny,\n"), "\"b\" has no states");
    let known = CsvReader::new().variables(&[Variable::new("a", ["x", "y"]).unwrap()]);
    assert_fails(known.open(file("A\nX\n\nz\n")), "line 4: \"a\" has no state \"z\"");
}

#[test]
fn only_consecutive_steps_of_one_run_are_paired() {
    let read = |text| CsvReader::new().open_sequences(file(text), Some("run"), Some("step"));
    let sequences = read("run,step,x\nb,10,e\na,20,c\na,10,b\nb,0,d\na,0,a\na,50,f\n").unwrap();
    assert_eq!(rows(&sequences.transitions()), ["a b", "b c", "d e"]);
    assert_eq!(rows(&sequences.first_steps()), ["a", "d"]);
    assert_fails(
        read("run,step,x\na,1,u\na,1,v\n"),
        "line 3: step 1 of this sequence is also in line 2",
    );
    assert_fails(read("run,step,x\na,0,u\na,1,v\na,9,u\na,25,v\n"), "unevenly spaced");
}

#[test]
fn steps_without_observations_are_kept() {
    let read = |text| CsvReader::new().open_observations(file(text)).unwrap();
    let seen = Evidence::from([("x", "a")]);
    let none = Evidence::new();
    let expected = [seen.clone(), none.clone(), seen.clone()];
    assert_eq!(read("step,x\n2,a\n0,a\n"), expected);
    assert_eq!(read("x\r\na\r\n\r\na\r\n\r\n"), expected);
    let known = ["x", "y"].map(|name| Variable::new(name, ["a"]).unwrap());
    let found = CsvReader::new().variables(&known).open_observations(file("x,y\n,\na,\n\n,\n"));
    assert_eq!(found.unwrap(), [none.clone(), seen, none]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn bins_are_used_and_found_again(values in prop::collection::vec(prop_oneof![Just(0.0), -1e3..1e3], 1..60), count in 2..7_usize) {
        let data = Data::new([Column::binned("x", &values.iter().copied().map(Some).collect::<Vec<_>>(), count)?])?;
        let variable = &data.variables()[0];
        let cells = rows(&data);
        prop_assert!(variable.states().len() <= count && variable.states().iter().all(|state| cells.contains(state)));
        prop_assert_eq!(variable.states().len() > 1, values.iter().any(|&value| value != values[0]));
        for (value, cell) in values.iter().zip(&cells) {
            prop_assert_eq!(&variable.states()[variable.state(&value.to_string())?], cell);
        }
    }
}
