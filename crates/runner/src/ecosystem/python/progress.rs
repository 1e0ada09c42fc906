//! Tells pytest's results from what the tests themselves print, in one line of its output.

/// The letters that each stand for a test in a row of progress.
const TEST_MARKS: &str = ".FEsxX";
/// Those that stand for reruns and subtests.
const OTHER_MARKS: &str = "Ru,-y";
/// The words for results under `-v`.
const STATUSES: [&str; 7] = ["PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "RERUN"];
/// Those of them that a reason may follow, in parentheses.
const STATUSES_WITH_REASON: [&str; 3] = ["SKIPPED", "XFAIL", "XPASS"];

#[derive(Default)]
pub(super) struct ProgressLine {
    /// The number of tests whose end it shows.
    pub(super) results: usize,
    pub(super) has_failure: bool,
    /// Whether it has results, and nothing that a test printed.
    pub(super) is_only_results: bool,
    /// Whether it starts with the file or the node id of a test.
    pub(super) starts_with_test: bool,
    /// Whether its counter shows that all tests have ended. There is no counter under `-s`.
    pub(super) is_last: Option<bool>,
}

impl ProgressLine {
    pub(super) fn parse(line: &str) -> Self {
        let (text, is_last) = split_counter(line);
        let (first_word, rest) = text.split_once(' ').unwrap_or((text, ""));
        let starts_with_file = is_test_file(first_word);
        let starts_with_test = starts_with_file || first_word.contains("::");
        let empty = Self { starts_with_test, is_last, ..Self::default() };

        if let Some(status) = verbose_status(text) {
            let has_failure = status == "FAILED" || status == "ERROR";
            return Self { results: 1, has_failure, is_only_results: true, ..empty };
        }
        let row = match text.rsplit_once(' ') {
            // The path of the file may have spaces.
            Some((_, last_word)) if is_last.is_some() => last_word,
            _ if starts_with_file => rest,
            _ => text,
        };
        let is_mark = |mark: char| TEST_MARKS.contains(mark) || OTHER_MARKS.contains(mark);
        if !row.is_empty() && row.chars().all(is_mark) {
            let results = row.chars().filter(|&mark| TEST_MARKS.contains(mark)).count();
            return Self {
                results,
                has_failure: row.contains(['F', 'E']),
                is_only_results: results > 0,
                ..empty
            };
        }
        // Under `-s` a test's output follows the marks. A letter could be the start of that output.
        Self { results: row.chars().take_while(|&mark| mark == '.').count(), ..empty }
    }
}

/// Whether `word` looks like the path of a Python module, or of a text file with doctests.
fn is_test_file(word: &str) -> bool {
    [".py", ".rst", ".md", ".txt"].iter().any(|extension| word.ends_with(extension))
}

/// Removes a final `[ 40%]` or `[2/5]`, and tells whether that counter has reached its end.
fn split_counter(line: &str) -> (&str, Option<bool>) {
    let Some((text, counter)) = line.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["))
    else {
        return (line, None);
    };
    let (done, total) = match counter.strip_suffix('%') {
        Some(percent) => (percent, "100"),
        None => counter.split_once('/').unwrap_or_default(),
    };
    match (done.trim().parse::<u64>(), total.parse::<u64>()) {
        (Ok(done), Ok(total)) => (text.trim_end(), Some(done == total)),
        _ => (line, None),
    }
}

/// Returns the status in a line of `pytest -v`. A node id or a reason may contain such words too.
fn verbose_status(text: &str) -> Option<&str> {
    // Under xdist the status comes before the node id.
    if text.starts_with("[gw") {
        return text.split(' ').find(|word| STATUSES.contains(word));
    }
    // After a test's own output, the status starts a line.
    let has_node_id = text.contains("::");
    for status in STATUSES_WITH_REASON {
        let position = text.find(&format!("{status} ("));
        if position.is_some_and(|position| has_node_id || position == 0) {
            return Some(status);
        }
    }
    let word = if has_node_id { text.rsplit(' ').next()? } else { text };
    STATUSES.contains(&word).then_some(word)
}
