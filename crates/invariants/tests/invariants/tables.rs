//! Tests of inferring invariants from tables, however they were saved.

use faultwise_invariants::Traces;

use crate::{infer, noise, texts};

fn invariants_of(tables: &[String]) -> Vec<String> {
    let traces = tables.iter().fold(Traces::new(), |traces, text| traces.bytes("t.csv", text));
    texts(&infer(&traces)).into_iter().map(String::from).collect()
}

/// Returns a table of 24 rows, each made by `row` from its number.
fn table(header: &str, row: impl Fn(i64) -> String) -> String {
    (0..24).fold(format!("{header}\n"), |text, number| text + &row(number) + "\n")
}

#[test]
fn row_numbers_and_the_case_of_a_header_make_no_variables() {
    let row = |number: i64| format!("{},{}", number * number, 2 * number * number + 1);
    let clean = invariants_of(&[table("x,y", row), table("x,y", row)]);
    let numbered = |number| format!("{number},{}", row(number));
    assert!(clean.iter().any(|text| text.contains('x') && text.contains('y')), "{clean:?}");
    assert_eq!(invariants_of(&[table(",x,y", numbered), table("Unnamed: 0,X,Y", numbered)]), clean);
}

#[test]
fn dates_are_ordered_in_time_however_they_are_spelt() {
    let iso = table("start,end", |row| format!("2024-12-{:02},2025-01-{:02}", row + 1, 30 - row));
    let german =
        table("start,end", |row| format!("{:02}.12.2024,{:02}.01.2025", row + 1, 30 - row));
    let american = table("start,end", |row| format!("12/{}/2024,1/{}/2025", row + 1, 30 - row));
    for spelt in [iso, german, american] {
        assert_eq!(invariants_of(&[spelt]), ["start < end"]);
    }
}

#[test]
fn an_unnamed_first_column_is_kept_unless_it_labels_the_rows() {
    assert!(
        invariants_of(&[table(",x", |row| format!("7,{}", noise(row, 0)))])
            .contains(&"column1 == 7".to_owned())
    );
}

#[test]
fn a_wide_table_has_no_inequalities_by_chance() {
    let line = |cell: &dyn Fn(u64) -> String| (0..500).map(cell).collect::<Vec<_>>().join(",");
    let text = table(&line(&|column| format!("v{column}")), |row| {
        line(&|column| noise(row, column).to_string())
    });
    let invariants = infer(&Traces::new().bytes("wide.csv", text));
    assert!(texts(&invariants).iter().all(|text| !text.contains("!=")));
    assert!(invariants.notes().iter().any(|note| note.to_string().ends_with("x != y")));
}

#[test]
fn a_version_is_no_date() {
    let found = invariants_of(&[table("version,n", |row| format!("2024.1.1,{}", noise(row, 0)))]);
    assert!(found.contains(&r#"version == "2024.1.1""#.to_owned()), "{found:?}");
}

#[test]
fn numbers_in_different_units_are_not_compared() {
    let with = |unit: &str| {
        let row = |row| format!("{} ms,{} {unit}", 5000 + noise(row, 0).abs(), row * row % 23);
        invariants_of(&[table("took,limit", row)]).contains(&"took > limit".to_owned())
    };
    assert!(with("ms") && !with("s"));
}

#[test]
fn text_that_stands_for_amounts_or_times_is_not_ordered_alphabetically() {
    let times = table("a,b", |row| format!("9:{row:02}:00,10:{row:02}:00"));
    let dates = table("a,b", |row| format!("{}-Jan-24,0{}-Feb-24", row % 9 + 11, row % 9 + 1));
    let sizes =
        table("a,b", |row| format!("{} MiB,{} MiB", 100 + row, 800 + row)) + "1 GiB,2 GiB\n";
    for text in [times, dates, sizes] {
        let found = invariants_of(&[text]);
        assert!(!found.iter().any(|text| text.contains(['<', '>'])), "{found:?}");
    }
    let padded = table("a,b", |row| format!("09:{row:02}:00,10:{row:02}:00"));
    assert_eq!(invariants_of(&[padded]), ["a < b"]);
}

#[test]
fn null_markers_among_numbers_are_missing_values() {
    let with_gaps = |gap: &str| {
        let numbers = table("low,high", |row| format!("{},{}", row + 3, 100 + row * row));
        invariants_of(&[numbers + &format!("{gap},{gap}\n").repeat(30)])
    };
    assert!(with_gaps("NA").contains(&"low < high".to_owned()));
    assert_eq!(with_gaps("\\N"), with_gaps("NA"));
    assert_eq!(with_gaps("None"), with_gaps("NA"));
}
