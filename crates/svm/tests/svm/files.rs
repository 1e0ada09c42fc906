//! Reading and writing LIBSVM's data, model and range files.

use faultwise_svm::Learner;
use faultwise_svm::libsvm::{Examples, Input, Model, Options, PrintfG, ReadError, Scaling};
use faultwise_svm::strategies::{classification, seeded};
use proptest::prelude::*;

pub(crate) const TOY: &str =
    "1 1:0.9 3:1\n1 1:1 2:0.2\n-1 1:-0.8\n-1 2:-1 3:-0.5\n2 2:1\n2 2:0.8 3:-1\n";

/// Reads `text` as a file called `file`, and returns any error as its message.
pub(crate) fn read<T>(
    reader: impl Fn(Input<'_>) -> Result<T, ReadError>,
    text: impl AsRef<[u8]>,
) -> Result<T, String> {
    Input::new("file", text.as_ref()).and_then(reader).map_err(|error| error.to_string())
}

/// Returns the text that `write` produces.
fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

pub(crate) fn trained_model_text(options: &str, data: &str) -> String {
    let model =
        options.parse::<Options>().unwrap().fit(&read(Examples::read, data).unwrap()).unwrap();
    written(|out| model.write(out))
}

#[test]
fn a_data_file_may_be_written_loosely() {
    let loose = "\u{FEFF}# toy\r\n+1\t3:1.0  1: 9e-1\r\n\r\n1.0 1:1 2:.2 # note\n-1 1:-0.8 2:0 \n-1 2:-1 3:-0.5\n2 2:1\n2 2:0.8 3:-1";
    assert_eq!(trained_model_text("", loose), trained_model_text("", TOY));
}

#[test]
fn a_malformed_line_is_reported_with_its_number() {
    for (line, cause) in [
        ("one 1:2", "the label is \"one\", which is not a number"),
        ("1:2 2:3", "where a label belongs"),
        ("1 1:2 7", "\"7\" stands where `index:value` belongs"),
        ("1 1:nan", "must be finite"),
        ("1 1:1e999", "must be finite"),
        ("1 1:0,5", "a point in its numbers"),
        ("1,0.5,2", "`label index:value ...`"),
        ("1 2:1 2:0", "index 2 occurs twice"),
        ("1 -3:1", "the index \"-3\""),
        ("1 99999999999:1", "from 0 to 4294967294"),
        ("1 4:", "has no value"),
    ] {
        let message = read(Examples::read, format!("1 1:1\n\n{line}\n")).unwrap_err();
        assert!(message.starts_with("file, line 3: ") && message.contains(cause), "{message}");
    }
    assert_eq!(read(Examples::read, "\n# nothing\n").unwrap_err(), "file: it has no rows");
    let refused =
        Options::default().fit(&read(Examples::read, "1 1:1\n2.5 1:2\n").unwrap()).unwrap_err();
    assert!(refused.to_string().starts_with("file, line 2: the label 2.5 is not a whole number"));
}

#[test]
fn index_zero_and_an_index_in_the_billions_are_ordinary_features() {
    let unusual = TOY.replace(" 1:", " 0:").replace(" 3:", " 4000000000:");
    let file = trained_model_text("-g 0.5", &unusual);
    assert!(file.contains(" 0:0.9 4000000000:1 \n"));
    let predictions =
        read(Model::read, file).unwrap().predict(&read(Examples::read, &unusual).unwrap(), false);
    assert_eq!(predictions.unwrap().labels, [1.0, 1.0, -1.0, -1.0, 2.0, 2.0]);
}

#[test]
fn a_precomputed_file_may_hold_some_rows_of_a_larger_matrix() {
    let points = [2.0, -1.0, 5.0, -2.0, 1.0];
    let line = |row: usize| {
        let values: String = (1..)
            .zip(points)
            .map(|(index, other)| format!(" {index}:{}", points[row] * other))
            .collect();
        format!("{} 0:{}{values}\n", f64::signum(points[row]), row + 1)
    };
    let file = trained_model_text("-t 4 -c 10", &[4, 3, 1, 0].map(line).concat());
    assert!(file.ends_with("SV\n0.5 0:5 \n-0.5 0:2 \n"), "{file}");
    let model = read(Model::read, file).unwrap();
    assert_eq!(
        model.predict(&read(Examples::read, line(2) + &line(3)).unwrap(), false).unwrap().labels,
        [1.0, -1.0]
    );
    assert!(
        model
            .predict(&read(Examples::read, TOY).unwrap(), false)
            .unwrap_err()
            .to_string()
            .contains("up to index 5")
    );
    let cut = "-t 4"
        .parse::<Options>()
        .unwrap()
        .fit(&read(Examples::read, line(4) + "-1 0:2 1:-2").unwrap());
    assert!(
        cut.unwrap_err()
            .to_string()
            .contains("line 2: a precomputed kernel needs each value up to index 5")
    );
    let refused =
        "-t 4".parse::<Options>().unwrap().fit(&read(Examples::read, TOY).unwrap()).unwrap_err();
    assert!(refused.to_string().contains("line 1: a precomputed kernel needs `0:N`"));
}

#[test]
fn a_model_that_is_cut_off_anywhere_is_refused() {
    let file = trained_model_text("-b 1", TOY);
    // Cutting off only the last line break loses nothing, so that case is not tested here.
    for length in 0..file.len() - 1 {
        assert!(read(Model::read, &file[..length]).is_err(), "{length}");
    }
    for (good, bad, cause) in [
        ("nr_class 3", "nr_class 4000000000", "line 4: nr_class is 4000000000"),
        ("total_sv 6", "total_sv 4000000000", "line 5: total_sv is 4000000000, but 6"),
        ("nr_sv 2 2 2", "nr_sv 2 2 3", "disagree"),
        ("rbf", "laplace", "line 2: there is no kernel"),
        ("label 1 -1 2", "label 1 -1", "label needs 3 values"),
    ] {
        let message = read(Model::read, file.replace(good, bad)).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_weight_of_zero_leaves_its_class_out() {
    let without: String = TOY.split_inclusive('\n').filter(|row| !row.starts_with('2')).collect();
    let [weighted, filtered] = [trained_model_text("-w2 0", TOY), trained_model_text("", &without)]
        .map(|file| read(Model::read, file).unwrap());
    approx::assert_abs_diff_eq!(weighted.machine(), filtered.machine(), epsilon = 1e-5);
    let options: Options = "-w2 0 -w1 0".parse().unwrap();
    let toy = read(Examples::read, TOY).unwrap();
    assert!(crate::with_causes(&options.fit(&toy).unwrap_err()).contains("of one class"));
    assert!(options.folds(&toy, 2).is_err());
}

#[test]
fn a_last_line_break_may_be_missing_where_nothing_can_be_lost() {
    let dense = "1 1:0.9 2:1\n1 1:1 2:0.2\n-1 1:-0.8 2:-1\n";
    let model = trained_model_text("", dense);
    assert_eq!(read(Model::read, model.trim_end_matches('\n')), read(Model::read, &model));
    let examples = read(Examples::read, dense).unwrap();
    let scaled =
        |ranges| read(Scaling::read, ranges).unwrap().write_scaled(&examples, &mut Vec::new());
    assert_eq!(scaled("x\n-1 1\n1 -1 1\n2 -1 1").unwrap(), 6);
    let error = scaled("x\n-1 1\n1 -1 1").unwrap_err().to_string();
    assert!(error.starts_with("file, line 3: the last line has no line break"), "{error}");
}

#[test]
fn a_bad_option_is_named() {
    for (options, message) in [
        ("-c 0", "-c is \"0\", but must be a positive number"),
        ("-t rbf", "-t is \"rbf\", but must be 0, 1, 2, 3 or 4"),
        ("-w1.5 2", "-w1.5 is not an option of svm-train"),
        ("-g", "-g is \"\", but must be a number"),
    ] {
        assert_eq!(options.parse::<Options>().unwrap_err().to_string(), message);
    }
}

#[test]
fn scaling_fills_absent_cells_and_is_restored_from_its_file() {
    let examples = read(Examples::read, "10 1:2 2:5 900:1\n20 2:5 3:-4\n40 1:8 2:5 3:4\n").unwrap();
    let scaling = Scaling::fit(&examples, (0.0, 1.0), Some((-1.0, 2.0))).unwrap();
    let scaled = |examples| written(|out| scaling.write_scaled(examples, out).map(drop));
    assert_eq!(scaled(&examples), "-1 1:0.25 3:0.5 900:1 \n0 \n2 1:1 3:1 \n");
    let ranges = written(|out| scaling.write(out));
    assert_eq!(ranges, "y\n-1 2\n10 40\nx\n0 1\n1 0 8\n3 -4 4\n900 0 1\n");
    assert_eq!(read(Scaling::read, &ranges).unwrap(), scaling);

    let other = read(Examples::read, "50 1:16 7:1\n10\n").unwrap();
    assert_eq!(
        (scaled(&other), scaling.unknown_features(&other)),
        ("3 1:2 3:0.5 \n-1 3:0.5 \n".into(), vec![7])
    );
    assert!(read(Scaling::read, TOY).unwrap_err().starts_with("file, line 1: a range file has"));
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_model_file_keeps_every_bit(data in classification(4..=40, 2..=4), kind in 0..5, kernel in 0..4, probabilities: bool) {
        let mut text = String::new();
        for (row, label) in data.inputs.rows().into_iter().zip(data.targets) {
            text += &label.to_string();
            for (index, value) in (1..).zip(row) {
                text += &format!(" {index}:{value}");
            }
            text.push('\n');
        }
        let examples = read(Examples::read, text).unwrap();
        let options: Options = format!("-s {kind} -t {kernel} -n 0.6 -b {}", u8::from(probabilities)).parse()?;
        let model = options.fit(&examples);
        prop_assume!(model.is_ok());
        let model = model?;
        let reloaded = read(Model::read, written(|out| model.write(out))).unwrap();
        prop_assert_eq!(reloaded.machine().coefficients(), model.machine().coefficients());
        let before = model.predict(&examples, probabilities)?;
        let after = reloaded.predict(&examples, probabilities)?;
        approx::assert_abs_diff_eq!(before.labels[..], after.labels[..], epsilon = 1e-12);
    }

    #[test]
    fn six_digits_are_rounded_exactly(significand in -99_999_999..99_999_999, decimals in 0..13) {
        let value = f64::from(significand) / 10_f64.powi(decimals);
        for value in [value, (value * 1e5).round() / 1e5, value.next_up()] {
            let text = PrintfG::new(value, 6).to_string();
            let exact = format!("{value:.5e}");
            prop_assert_eq!(text.parse::<f64>()?, exact.parse::<f64>()?);
            prop_assert!(text.contains('e') || !(text.contains('.') && text.ends_with('0')));
        }
    }

    #[test]
    fn seventeen_digits_read_back(value in proptest::num::f64::NORMAL) {
        prop_assert_eq!(PrintfG::new(value, 17).to_string().parse::<f64>()?, value);
    }
}
