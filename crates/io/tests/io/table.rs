use faultwise_core::strategies::{damaged, seeded};
use faultwise_io::table::{Table, TableError};
use faultwise_io::time::{Clock, timestamp};
use faultwise_io::{Input, guarded, unguarded};
use proptest::prelude::*;

fn numbers(text: &str, name: &str) -> Result<Vec<Option<f64>>, TableError> {
    let table = Table::parse(text)?;
    table.numbers(table.column(name)?)
}

fn elapsed(cells: &[&str]) -> Result<Vec<f64>, TableError> {
    let rows: String = cells.iter().map(|cell| format!("{cell};1\n")).collect();
    Ok(Table::parse(&format!("when;n\n{rows}"))?.elapsed(0)?.into_iter().flatten().collect())
}

#[test]
fn a_last_row_of_totals_is_no_data() {
    for (text, rows) in [
        ("kind,count\na,1\nb,2\nTotal,3\n", 2),
        ("kind;count;note\na;1,5;x\nSum:;1,5;\n", 1),
        ("kind,count\na,1\nTotal,1\nAverage,1\n\nFrom the export\n", 1),
        ("kind,count\ntotal,1\nb,2\ntotal,3\n", 3),
        ("name,outcome\na,PASS\ntotal,FAIL\n", 2),
        ("name\na\ntotal\n", 2),
        ("kind,count\na,1\nb,2\nc,2\nsum,5\nmean,1.7\n", 3),
        ("function,calls\nmin,10\nmax,12\nsum,700\nmean,800\n", 4),
    ] {
        assert_eq!(Table::parse(text).unwrap().row_count(), rows, "{text}");
        let input = faultwise_io::Input::new("table.csv", text.as_bytes()).unwrap();
        assert_eq!(Table::parts(input).map(|part| part.unwrap().row_count()).sum::<usize>(), rows);
    }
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
        "Soak test,\n,\nt , size \n0.5, \"1234.5\"\n  \n1, \nt,size\n2,7\n,\n,\n",
        "Soak test, March\nExported,2024-01-31\n\nt,size,\n0.5,1234.5,\n1,,\n2,7,\n",
        "Clock,Memory\nt,size\n0.5,1234.5\n1,\n2,7\n",
        "```csv\nt,size\n0.5,1234.5\n1,\n2,7\n```\n",
        "Soak test\n  t   size\n0.5 1234.5\n  1      -\n  2      7\n",
        "size\n1234.5\n-\n7\n",
        "Soak test\nwhen            size\n31 Jan 12:00  1234.5\n31 Jan 12:01       -\n1 Feb 0:00         7\n",
        "t (min)  size\n0.5      1234.5\n1        -\n2        7\n",
        "flags,size,note\nR|W,1234.5\nR|X,,lost\nR|W,7\n",
        "| t | size |\n|:--|---:|\n| 0.5 | 1234.5 |\n| 1 | |\n| 2 | 7 |\n",
        " t | size\n---+-----\n 0.5 | 1234.5\n 1 |\n 2 | 7\n(3 rows)\n",
        "t,size\n0.5,1234.5\n# restarted\n1,\n\u{FEFF}\"T\",Size\n2,7\n,\nSource: our CI,\n\x1A",
        ",,Report,\n,,t,size\n,,0.5,1234.5\n,,1,\n,,2,7\n",
        "   t    size\n0  a  1234.5\n1  b     NaN\n2  c       7\n",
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
        (format!("x,y,z\n{rows}Run 2\nx,y,z\n{rows}\nExported, by hand\n"), "x", 8),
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
        ("a,b\nrare\nno,no\n-,-\n".into(), "a", 3),
        ("trial,kind,place\n-,,\n1,a,x\n2,b,y\n".into(), "trial", 2),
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
    for text in ["a;b\n1,234;5\n", "a;b\n1.234;5\n", "a,b\n\"1,234\",5\n"] {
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
        r#"line 5, column "b": "inf" is not a number"#
    );
    assert_eq!(message("a,b\n1,2\n1,2\n1,2,3\n", "a"), "line 4 has 3 cells, but the header has 2");
    assert_eq!(
        message("a,b\n1,2\n", "c"),
        r#"no column is called "c"; the columns are ["a", "b"]"#
    );
    assert_eq!(message("a,b\n1,2,5\n2,3,5\n", "a"), "line 2 has 3 cells, but the header has 2");
    assert!(message("a,b\n1,2\nb,a\n2,1\n", "a").starts_with("line 3 has the header's names in"));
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
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_table_is_the_same_whole_and_in_parts(file in damaged([
        "Run 7\nwhen;size\ns;[MiB]\n31.01.2024 23:59;1.024,5\n01.02.2024 00:01;\"2\"\n",
        "sep=,\nwhen,name\r\nDec 31 23:59:00,'=a\r\nJan  1 00:00:00,\"b,\nc\"\r\n",
        "t size\n0 1.5\n1 2e3\n",
        "|a|b|\n|---|---|\n|x|1|\nA note\n|A|B|\n|y|2|\n",
    ])) {
        let input = || Input::new("f", &file[..]).unwrap();
        let (whole, part) = (Table::read(input()).ok(), Table::parts(input()).next().unwrap().ok());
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
        let cell = |(at, kind)| {
            let gaps = if at < 2 { "" } else { "||NA" };
            prop::string::string_regex(&format!("{kind}|{kind}{gaps}")).unwrap()
        };
        prop::collection::vec(kinds.into_iter().enumerate().map(cell).collect::<Vec<_>>(), 6..=12)
    })
}

proptest! {
    #![proptest_config(seeded(2000))]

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
        let cells = |row| (0..header.len()).map(|at| table.cell(row, at)).collect::<Vec<_>>();
        prop_assert_eq!(table.header(), header, "{}", text);
        prop_assert_eq!((0..table.row_count()).map(cells).collect::<Vec<_>>(), rows, "{}", text);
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
        (format!("a,b\n{}", "x".repeat(17 << 20)), "line 2: a row is longer"),
        ("a;".repeat(1_000_001), "line 1: a row has more cells"),
        (format!("{wide}\n").repeat(60) + &"1\n".repeat(9000), "lack nearly all"),
    ] {
        let input = || Input::new("f", text.as_bytes()).unwrap();
        let in_parts = Table::parts(input()).find_map(Result::err).unwrap();
        for error in [Table::read(input()).unwrap_err(), in_parts] {
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

fn rows(table: &Table) -> Vec<(u64, String)> {
    let row = |row| (table.line(row), format!("{}|{}", table.cell(row, 0), table.cell(row, 1)));
    (0..table.row_count()).map(row).collect()
}

proptest! {
    #![proptest_config(seeded(100))]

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
        prop_assert!(!cell.split([';', '\t']).any(|it| it.trim_start().starts_with(['=', '+', '-', '@'])));
        prop_assert_eq!(unguarded(&cell), &*text);
    }
}
