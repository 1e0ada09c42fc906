//! Tests of reading tables: separators, headers, numbers and dates.

use std::cell::RefCell;

use faultwise_core::strategies::{damaged, seeded};
use faultwise_io::table::{Table, TableError, TableNote};
use faultwise_io::time::{Clock, timestamp};
use faultwise_io::{Input, guarded, normalize, unguarded};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

fn numbers(text: &str, name: &str) -> Result<Vec<Option<f64>>, TableError> {
    let table = Table::parse(text)?;
    table.numbers(table.column(name)?)
}

/// Puts `cells` in a column of a table, and returns the seconds since the first.
fn elapsed(cells: &[&str]) -> Result<Vec<f64>, TableError> {
    let rows: String = cells.iter().map(|cell| format!("{cell};1\n")).collect();
    Ok(Table::parse(&format!("when;n\n{rows}"))?.elapsed(0)?.into_iter().flatten().collect())
}

fn notes(text: &str) -> Vec<TableNote> {
    Table::parse(text).unwrap().notes().to_vec()
}

#[test]
fn totals_notes_and_drawn_lines_among_the_data_are_rows() {
    for odd in ["Total,3", "connection refused,", "#tag,", "---,---", "===,", "New York,", "```,"] {
        for text in
            [format!("op,n\nget,1\n{odd}\nput,2\n"), format!("op,n\nget,1\nput,2\n\n{odd}\n")]
        {
            assert_eq!(Table::parse(&text).unwrap().row_count(), 3, "{text}");
        }
    }
    assert_eq!(notes("op,n\nget,1\nSum:,1\n"), [TableNote::Total { line: 3 }]);
    assert_eq!(notes("op,n,k\nget,1,2\nput,2\nput,3\n"), [TableNote::ShortRow { line: 3 }]);
}

#[test]
fn a_line_that_cannot_be_a_row_is_an_error_with_a_remedy() {
    for text in [
        "op,n\nget,1\n# restarted\nput,2\n",
        "op,n\nget,1\n(1 row)\n",
        "op,n\nget,1\nop,n\nput,2\n",
        "op,n\nget,1\n\u{FEFF}\"n\",op\n2,put\n",
        "op,n\nget,1\na note, with, commas\n",
        "t n k\n0 1 2\n1 2\n2 3 4\n3 4 5\n",
    ] {
        let message = Table::parse(text).unwrap_err().to_string();
        assert!(message.starts_with("line 3 ") && message.contains("delete"), "{text}: {message}");
    }
}

#[test]
fn what_is_skipped_or_assumed_is_noted() {
    let title = TableNote::Title { lines: 1..=2, start: "Oven".into() };
    assert_eq!(
        notes("Oven,\n# by us\n\nt,inner\ns,°C\n0,21\n"),
        [title, TableNote::Units { line: 5 }]
    );
    assert_eq!(notes("|a|b|\n|---|---|\n|1|2|\n"), [TableNote::Rule { line: 2 }]);
    assert_eq!(notes("1,2\n3,4\n"), [TableNote::NoHeader]);
    assert_eq!(notes("rand,ok\ngram,ok\nrand,crash\n"), [TableNote::DoubtfulHeader { line: 1 }]);
    assert_eq!(notes("the run began\nit failed\nwe tried it again\n"), [TableNote::OneColumn]);
    assert_eq!(notes("a,b\n1,2\n"), []);

    let heard = RefCell::new(Vec::new());
    let input = || {
        let input = Input::new("f", &b"Oven\nt,n\n0,1\n"[..]).unwrap();
        input.on_note(|note| heard.borrow_mut().push(note.to_owned()))
    };
    Table::read(input()).unwrap();
    assert_eq!(Table::parts(input()).count(), 1);
    assert_eq!(heard.into_inner(), [r#"f: skipped line 1 above the table: "Oven""#; 2]);
}

#[test]
fn a_first_table_is_not_skipped_as_the_title_of_a_second() {
    let text = "host,status,code\nx,failed,1\ny,crashed,139\n\nhost,status,code\na,ok,0\nb,ok,0\n";
    assert!(matches!(Table::parse(text), Err(TableError::RepeatedHeader { line: 5 })));
}

#[test]
fn a_title_may_have_several_cells() {
    let header = |text| Table::parse(text).unwrap().header().to_vec();
    assert_eq!(header("Report:,nightly\nm,outcome\nA,ok\nB,ok\nA,crash\n"), ["m", "outcome"]);
    assert_eq!(header("Report,Q1\n\nregion,2023,2024\nn,1,3\ns,2,4\n"), ["region", "2023", "2024"]);
}

#[test]
fn names_and_cells_are_in_one_normal_form() {
    let table = Table::parse("cafe\u{301},n\ne\u{301}chec,1\néchec,2\n").unwrap();
    assert_eq!(table.cells(table.column("café").unwrap()).collect::<Vec<_>>(), ["échec"; 2]);
    assert_eq!(table.column("CAFE\u{301}"), Ok(0));
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_numbers() {
    for text in [
        "t,size\n0.5,1234.5\n1,\n2,7\n",
        "t;SIZE\r\n0,5;1234,5\r\n1;n/a\r\n2;7",
        "t;size\r0,5;1.234,5\r1\r2;7\r",
        "t\tsize\n0,5\t1\u{a0}234,5\n1\t\n2\t7\n",
        "t|size\n0.5|1.2345E3\n1|NaN\n2|7\n",
        "sep=,\n\"t\",\"size\"\n0.5,\"1,234.5\"\n1,\n2,7\n",
        "Soak test,\n,\nt , size \n0.5, \"1234.5\"\n  \n1, \n2,7\n,\n,\n",
        "Soak test, March\nExported,2024-01-31\n\nt,size,\n0.5,1234.5,\n1,,\n2,7,\n",
        "Clock,,Memory\nday,t,size\n1,0.5,1234.5\n1,1,\n1,2,7\n",
        "t,size\ns,kB\n0.5,1234.5\n1,\n2,7\n",
        "Our soak test\n  t   size\n0.5 1234.5\n  1      -\n  2      7\n",
        "size\n1234.5\n-\n7\n",
        "Soak test\nwhen            size\n31 Jan 12:00  1234.5\n31 Jan 12:01       -\n1 Feb 0:00         7\n",
        "t (min)  size\n0.5      1234.5\n1        -\n2        7\n",
        "flags,size,note\nR|W,1234.5\nR|X,,lost\nR|W,7\n",
        "| t | size |\n|:--|---:|\n| 0.5 | 1234.5 |\n| 1 | |\n| 2 | 7 |\n",
        " t | size\n---+-----\n 0.5 | 1234.5\n 1 |\n 2 | 7\n",
        ",,Report,\n,,t,size\n,,0.5,1234.5\n,,1,\n,,2,7\n",
        "   t    size\n0  a  1234.5\n1  b     NaN\n2  c       7\n",
        "# Exported: May 1, 2024\n# size;t\n1234,5;0,5\n;1\n7;2\n",
        "t,size\n\"two\nlines\" ,1234.5\n\"\"\"a\"\"\n\",\nc,7\n",
        "# size,t\n1234.5,0.5\n,1\n7,2\n",
        "# t size\n0.5 1234.5\n1 nan\n2 7\n",
        "t\tsize\n1\t0.5\t1234.5\n2\t1\tNA\n3\t2\t7\n",
        "\"t\" \"size\"\n\"1\" \"a b\" 1234.5\n\"2\" \"c\" NA\n\"3\" \"c\" 7\n",
    ] {
        assert_eq!(numbers(text, "size"), Ok(vec![Some(1234.5), None, Some(7.0)]), "{text:?}");
    }
}

#[test]
fn the_header_is_found_above_words_units_or_not_at_all() {
    let words = Table::parse("Survey\n\nsmoker,lung,age\nyes,no,NA\nno,no,40\n").unwrap();
    assert_eq!(words.title(), ["Survey"]);
    assert_eq!(words.cells(0).collect::<Vec<_>>(), ["yes", "no"]);
    assert_eq!(Table::parse("t,heap\ns,[MiB]\n1,2\n").unwrap().header(), ["t (s)", "heap (MiB)"]);
    assert_eq!(Table::parse("n,t,k\n,s\n1,2,3\n4,5,6\n").unwrap().header(), ["n", "t (s)", "k"]);
    assert_eq!(Table::parse("a,b\nno,no\n1,2\n2,2\n1,1\nno,1\n").unwrap().header(), ["a", "b"]);
    assert_eq!(Table::parse(",a,b\nx,1,2\ny,3,4\n").unwrap().header(), ["", "a", "b"]);
    for (text, header) in [
        ("latency,status\ntimeout,error\n1,2\n4,2\n", &["latency", "status"][..]),
        ("op,,k\nget,1,2\nput,4,2\n", &["op", "", "k"]),
        ("2xx,4xx\n1,2\n4,2\n", &["2xx", "4xx"]),
        (",0,1\n0,1,2\n1,4,2\n", &["", "0", "1"]),
        (",0\nx,1\ny,4\n", &["", "0"]),
        ("Sales\ncountry,2019,2020\nNorway,5,6\n", &["country", "2019", "2020"]),
        ("#,name\n1,Ann\n2,Bo\n", &["#", "name"]),
        ("t,speed,hits\ns,km/h,widgets\n1,2,3\n", &["t (s)", "speed (km/h)", "hits (widgets)"]),
        ("1 1 0\n0 0 1\n", &["1", "2", "3"]),
        ("12ms,3MB\n15ms,4MB\n", &["1", "2"]),
        ("rain wet\nyes no\nno no\n", &["rain", "wet"]),
        ("name\nAnn Lee\nBo Chen\nCy Lee\nDi Fox\n", &["name"]),
    ] {
        assert_eq!(Table::parse(text).unwrap().header(), header, "{text}");
    }
    assert_eq!(numbers("0,5;2\n1,5;3\n", "1"), Ok(vec![Some(0.5), Some(1.5)]));
}

#[test]
fn words_that_the_other_rows_show_to_be_values_are_kept() {
    let rows = "yes,low,a\nno,high,b\nno,low,a\nyes,high,b\n";
    for (text, first_name, count) in [
        (format!("x,y,z\n{rows}"), "x", 4),
        (format!("Report,Team,March\n\nx,y,z\n{rows}"), "x", 4),
        (format!("x,y,z\n\n{rows}"), "x", 4),
        (format!("# by a, b, c, d\n# and e\nx,y,z\n{rows}"), "x", 4),
        (format!("#x,y,z\n{rows}"), "x", 4),
        ("yes,yes,a\nno,yes,b\nyes,no,a\n".into(), "1", 3),
        (
            "cloudy,rain,wet\nclear,none,dry\ncloudy,rain,wet\ncloudy,rain,dry\nclear,none,wet\n"
                .into(),
            "cloudy",
            4,
        ),
        ("id,outcome,ms\na,ok,1\nb,timed out\nc,ok,2\nd,timed out\n".into(), "id", 4),
        ("name,age,remark\nAnn Lee,48\nBo,3,new\nCy Lee,5\n".into(), "name", 3),
        ("test,owner,ms\nlogin,ann,1\nlog out,,\nsignup,bo,3\nsign off,,\n".into(), "test", 4),
        ("a,b\n-,+++\n+++,+\n---,+++\n".into(), "a", 3),
        ("host,status,ms\ndb,error,timeout\nw0,200,9\nw1,200,6\nw2,404,1\n".into(), "host", 4),
        ("loss,ratio\ninf,-inf\n0.7,0.3\n0.1,0.2\n".into(), "loss", 3),
        ("A,B\na,b\nb,a\na,a\nb,b\n".into(), "A", 4),
        ("name,age\nAnn Lee,\nBo Chen,30\n".into(), "name", 2),
        ("name,x,y\nb,,\na,1,2\nc,3,4\n".into(), "name", 3),
        ("a,b\nrare,\nno,no\n-,-\n".into(), "a", 3),
        ("trial,kind,place\n-,,\n1,a,x\n2,b,y\n".into(), "trial", 3),
        ("name,city\nAnn,Oslo\n\nBo,Rome\nCy,Bern\n".into(), "name", 3),
    ] {
        let table = Table::parse(&text).unwrap();
        assert_eq!((&*table.header()[0], table.row_count()), (first_name, count), "{text}");
    }
}

#[test]
fn a_mark_before_three_digits_is_settled_by_the_table_or_refused() {
    assert_eq!(numbers("a;b\n1,234;0,5\n", "a"), Ok(vec![Some(1.234)]));
    assert_eq!(numbers("a;b\n1,234;0.5\n", "a"), Ok(vec![Some(1234.0)]));
    assert_eq!(numbers("a,b\n1.234,5\n", "a"), Ok(vec![Some(1.234)]));
    for text in ["a;b\n1,234;5\n", "a;b\n1.234;5\n", "a,b\n\"1,234\",5\n", "a,b\n1.234,\"1,5\"\n"] {
        assert!(matches!(numbers(text, "a"), Err(TableError::Ambiguous { line: 2, .. })), "{text}");
    }
    assert!(matches!(numbers("a;b\n1,5;1\n2.5;1\n", "a"), Err(TableError::Cell { line: 3, .. })));
}

#[test]
fn errors_name_the_place_and_the_choices() {
    let message = |text, name| numbers(text, name).unwrap_err().to_string();
    assert_eq!(message(" \n", "a"), "it holds no table: every line is empty");
    assert_eq!(
        message("a,b\r\n\r\n1,2\r\n\r\n1,inf", "b"),
        r#"line 5, column "b": "inf" is not a number; fix it, or delete the line if it is a note or a total"#
    );
    assert!(
        message("a,b\n1,2\n1,2\n1,2,3\n", "a")
            .starts_with("line 4 has 3 cells, but the header has 2")
    );
    assert_eq!(
        message("a,b\n1,2\n", "c"),
        r#"no column is called "c"; the columns are ["a", "b"]"#
    );
    assert!(message("a,b\n1,2,5\n2,3,5\n", "a").starts_with("line 2 has 3 cells"));
    assert!(message("size\n1,5\n2,5\n", "size").starts_with("line 2 has 2 cells"));
    assert_eq!(message("ab,AB\n1,2\n", "Ab"), r#"several columns are called "Ab""#);
}

#[test]
fn dates_are_read_in_their_common_spellings() {
    for cells in [
        ["2024-01-31T23:59:00Z", "2024-02-01T01:00:00+01:00"],
        ["2024-01-31 23:59:00.000 UTC", "2024-02-01"],
        ["2024/01/31 23:59", "2024/02/01 00:00"],
        ["31.01.24 23:59", "01.02.24 00:00"],
        ["31/01/2024 23:59:00", "01/02/2024 00:00:00"],
        ["1/31/2024 11:59 PM", "2/1/2024 12:00:00 AM"],
        ["31 Jan 2024 23:59", "1 Feb 2024 0:00"],
        ["January 31, 2024, 23:59", "February 1, 2024, 00:00"],
        ["Wed Jan 31 23:59:00 CET 2024", "Thu Feb  1 00:00:00 CET 2024"],
        ["Wed Jan 31 11:59:00 PM UTC 2024", "Thu Feb  1 12:00:00 AM UTC 2024"],
        ["Wed Jan 31 23:59:00 2024", "Thu Feb  1 00:00:00 2024"],
        ["20240131235900", "20240201"],
        ["20240131-235900", "20240201T000000Z"],
        ["202401312359", "202402010000"],
        ["31/Jan/2024:23:59:00 +0000", "01/Feb/2024:00:00:00 +0000"],
        ["2024-01-31 23:59:00,500", "2024-02-01 00:00:00,500"],
        ["31/01/24 23:59", "01/02/24 00:00"],
        ["23:59:00", "00:00:00"],
        ["12:59:30", "01:00:30"],
        ["Dec 31 23:59:00", "Jan  1 00:00:00"],
        ["01/31 23:59", "02/01 00:00"],
        // Either reading of the date gives the same minute.
        ["01/02/2024 10:00", "01/02/2024 10:01"],
    ] {
        assert_eq!(elapsed(&cells), Ok(vec![0.0, 60.0]), "{cells:?}");
    }
    assert!(matches!(elapsed(&["01/02/2024", "01/03/2024"]), Err(TableError::Ambiguous { .. })));
    assert!(matches!(
        elapsed(&["2024-01-31", "2024-02-30"]),
        Err(TableError::Cell { line: 3, .. })
    ));
    assert!(matches!(elapsed(&["24/01/20", "24/01/21"]), Err(TableError::Ambiguous { .. })));
    assert!(matches!(elapsed(&["Feb 28 23:59", "Mar 1 00:00"]), Err(TableError::Ambiguous { .. })));
    assert!(elapsed(&["Sun Mar 31 01:59:00 CET 2024", "Sun Mar 31 03:00:00 CEST 2024"]).is_err());
    assert_eq!(timestamp("1970-01-01T01:00:01.500+0100"), Some(1.5));
}

#[test]
fn a_clock_passes_noon_and_midnight() {
    let mut clock = Clock::default();
    let read = ["11:59:59 AM", "12:00:00 PM", "11:59:59 PM", "00:00:01", "00:00:00", "noon"];
    let expected = [Some(0.0), Some(1.0), Some(43_200.0), Some(43_202.0), Some(43_201.0), None];
    assert_eq!(read.map(|text| clock.elapsed(text)), expected);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_table_is_the_same_whole_and_in_parts(file in damaged([
        "Run 7\nwhen;size\ns;[MiB]\n31.01.2024 23:59;1.024,5\n01.02.2024 00:01;\"2\"\n",
        "sep=,\nwhen,name\r\nDec 31 23:59:00,'=a\r\nJan  1 00:00:00,\"b,\nc\"\r\n",
        "t size\n0 1.5\n1 2e3\n",
        "|a|b|\n|---|---|\n|x|1|\nA note\n|A|B|\n|y|2|\n",
    ])) {
        let input = || Input::new("f", &file[..]).unwrap();
        let whole = Table::read(input()).ok();
        let part = Table::parts(input()).next().unwrap().ok();
        prop_assert_eq!(whole.as_ref().map(rows), part.as_ref().map(rows));
        for column in whole.iter().flat_map(|table| [table.elapsed(0), table.numbers(1)]).flatten() {
            prop_assert!(column.iter().flatten().all(|value| value.is_finite()));
        }
    }

    #[test]
    fn any_text_gives_whole_columns_or_an_error(
        text in "(sep=)?([0-9]{1,4}|[,;\t\n\r\" .:/-]|[,\n]|2024-01-31|12:30|PM|é|−|a|e|\\(s\\)){0,40}"
    ) {
        if let Ok(table) = Table::parse(&text) {
            for column in 0..table.header().len() {
                for values in [table.numbers(column), table.elapsed(column)].into_iter().flatten() {
                    prop_assert_eq!(values.len(), table.row_count());
                    prop_assert!(values.iter().flatten().all(|value| value.is_finite()));
                }
            }
        }
    }
}

/// Six to twelve rows of three to five columns, each of one kind. Only the first two are always filled.
fn clean_rows() -> impl Strategy<Value = Vec<Vec<String>>> {
    const KINDS: [&str; 9] = [
        "-?[0-9]{1,3}",
        "[0-9]\\.[0-9]{2}|[0-9]{2}|timeout|None|inf|\\?",
        "2024-01-[12][0-9]( 12:30)?",
        "yes|no",
        "ok|ok|timed out|no such file",
        "[A-Z][a-z]{2}( [A-Z][a-z]{2})?",
        "req-[0-9]{3}",
        "\\+{1,3}|0",
        "[RWX](\\|[RWX]){0,2}",
    ];
    prop::collection::vec(prop::sample::select(&KINDS), 3..=5).prop_flat_map(|kinds| {
        let cell = |(column, kind)| {
            let gaps = if column < 2 { "" } else { "||NA" };
            prop::string::string_regex(&format!("{kind}|{kind}{gaps}")).unwrap()
        };
        prop::collection::vec(kinds.into_iter().enumerate().map(cell).collect::<Vec<_>>(), 6..=12)
    })
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_clean_table_keeps_its_header_and_every_row(
        rows in clean_rows(),
        separator in "[,;\t]",
        ragged: bool,
    ) {
        let header = &["test name", "state", "took (ms)", "note", "seen"][..rows[0].len()];
        let mut text = header.join(&separator) + "\n";
        for row in &rows {
            let line = row.join(&separator);
            text += if ragged { line.trim_end_matches(&separator) } else { &line };
            text += "\n";
        }
        let table = Table::parse(&text).map_err(|error| TestCaseError::fail(format!("{error}: {text}")))?;
        let cells = |row| (0..header.len()).map(|column| table.cell(row, column)).collect::<Vec<_>>();
        prop_assert_eq!(table.header(), header, "{}", text);
        prop_assert_eq!((0..table.row_count()).map(cells).collect::<Vec<_>>(), rows, "{}", text);
    }
}

/// Cells that resemble notes, totals, rules, missing values and other separators, or are any text.
fn tricky_cell() -> impl Strategy<Value = String> {
    let tricky = "|total|Sum:|---|===|# note|#tag|timed out|NA|-|0|1\\.10|2xx|a;b|a\\|b|a,b|a\tb|\"q\"|a\nb|```";
    let any_text =
        "\\PC{1,6}".prop_map(|text| normalize(text.replace('\'', "").trim()).into_owned());
    prop_oneof![3 => tricky, 1 => any_text]
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_clean_csv_reads_as_the_csv_crate_reads_it(
        rows in (2..5_usize).prop_flat_map(|width| vec(vec(tricky_cell(), width), 1..8)),
        separator in select(b",;\t"),
    ) {
        let header: Vec<String> = (0..rows[0].len()).map(|column| format!("name{column}")).collect();
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        for row in [&header].into_iter().chain(&rows).filter(|row| !row.concat().is_empty()) {
            writer.write_record(row)?;
        }
        let text = String::from_utf8(writer.into_inner()?)?;

        let table = Table::parse(&text)?;
        // The one exception is a first row of units, which is noted.
        prop_assume!(!table.notes().contains(&TableNote::Units { line: 2 }));
        let mut reader = csv::ReaderBuilder::new().delimiter(separator).from_reader(text.as_bytes());
        let expected: Vec<_> = reader.records().collect::<Result<_, _>>()?;
        let cells = |row| (0..header.len()).map(|column| table.cell(row, column)).collect::<Vec<_>>();
        prop_assert_eq!(table.header(), &header[..], "{}", text);
        prop_assert_eq!(expected, (0..table.row_count()).map(cells).collect::<Vec<_>>(), "{}", text);
    }

    #[test]
    fn every_line_is_read_or_reported(
        lines in vec("((op|n|s|ms|get|total|# note|---|two words|[0-9]|)[,,,;| ]){0,3}(n|get|[0-9]|)", 1..9),
    ) {
        let table = match Table::parse(&(lines.join("\n") + "\n")) {
            Ok(table) => table,
            Err(error) => {
                prop_assert!(error == TableError::Empty || error.to_string().starts_with("line "));
                return Ok(());
            }
        };
        let mut accounted: Vec<u64> = (0..table.row_count()).map(|row| table.line(row)).collect();
        for note in table.notes() {
            match *note {
                TableNote::Title { ref lines, .. } => accounted.extend(lines.clone()),
                TableNote::Rule { line } | TableNote::Units { line } => accounted.push(line),
                _ => {}
            }
        }
        let has_content = |line: &str| line.contains(|character| !",;| ".contains(character));
        let others: Vec<u64> = (1..).zip(&lines)
            .filter(|(number, line)| has_content(line) && !accounted.contains(number))
            .map(|(number, _)| number)
            .collect();
        // Only the header may be left, and it stands above all rows.
        let headers = usize::from(!table.notes().contains(&TableNote::NoHeader));
        prop_assert!(others.len() <= headers, "{:?}", others);
        prop_assert!(table.row_count() == 0 || others.iter().all(|&line| line < table.line(0)));
    }
}

#[test]
fn a_row_of_dashes_for_units_keeps_the_header() {
    assert_eq!(Table::parse("time,rss\n,-\n0,1\n1,2\n").unwrap().header(), ["time", "rss"]);
}

#[test]
fn a_table_that_is_broken_or_too_large_is_refused() {
    let wide = (0..9000).map(|column| format!("c{column},")).collect::<String>();
    for (text, cause) in [
        ("a,b\n1,2\n3,\"x\n4,y\n".into(), "line 3: a quote opens in this row"),
        (
            "a\tb\n1\t\"x\n2\ty\n3\tno \"z\" here\n4\ty\n".into(),
            "line 2: a quote opens in this row",
        ),
        ("{\"a\":1,\"b\":2}\n{\"a\":1,\"b\":3}\n".into(), "it holds JSON"),
        ("a,b\n1,2\n3".into(), "line 3: the file is cut off"),
        ("a\0,\0b\0\n\0".into(), "binary"),
        (format!("a,b\n{}", "x".repeat(17 << 20)), "line 2: a row is longer"),
        ("a;".repeat(1_000_001), "line 1: a row has more cells"),
        (wide + "\n" + &"1\n".repeat(9000), "lack nearly all"),
    ] {
        let input = || Input::new("f", text.as_bytes()).unwrap();
        let in_parts = Table::parts(input()).find_map(Result::err).unwrap();
        for error in [Table::read(input()).unwrap_err(), in_parts] {
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

/// Returns the line and the first two cells of each row.
fn rows(table: &Table) -> Vec<(u64, String)> {
    let row = |row| (table.line(row), format!("{}|{}", table.cell(row, 0), table.cell(row, 1)));
    (0..table.row_count()).map(row).collect()
}

proptest! {
    #![proptest_config(seeded(25))]

    /// The first part ends at each place within the odd rows.
    #[test]
    fn parts_hold_the_rows_of_the_whole(
        odd in "(é漢,x\r\n|,\r|\"a\r\nb\",\"\"\"\"\n|\r\n|,y\n){8}",
        shift in 0..30_usize,
    ) {
        let mut text = "a,b\n".to_owned() + &"1,2\n".repeat(200) + "3,";
        text += &"x".repeat((1 << 20) - text.len() - shift);
        text += &format!("\n{odd}4,5");
        let parts = Table::parts(Input::new("f", text.as_bytes()).unwrap());
        let in_parts: Vec<_> = parts.flat_map(|part| rows(&part.unwrap())).collect();
        prop_assert!(in_parts == rows(&Table::parse(&text).unwrap()));
    }

    #[test]
    fn a_guarded_cell_holds_no_formula_and_comes_back(text in "[-=@+';a \t\"]{0,8}") {
        let cell = guarded(&text);
        prop_assert!(!cell.split([';', '\t']).any(|piece| piece.trim_start().starts_with(['=', '+', '-', '@'])));
        prop_assert_eq!(unguarded(&cell), &*text);
    }
}
