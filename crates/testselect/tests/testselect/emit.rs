//! Tests of the limits of plans that are printed for a test runner. The tests of the command run
//! such plans under the real runners.

use faultwise_testselect::{EmitError, Goal, Predictor, Request, Syntax};

use crate::{TINY_BUDGET, plan, results, trained_on_passes, unrelated_change};

#[test]
fn a_list_from_the_history_alone_is_refused() {
    let plan = plan(&trained_on_passes(&["a#b", "a#c"]), &[], Goal::Everything);
    assert_eq!(plan.emit(Syntax::Names), Err(EmitError::Incomplete));
    assert_eq!(plan.emit(Syntax::Pytest), Err(EmitError::Incomplete));
    assert_eq!(plan.emit(Syntax::Nextest).unwrap().text, "all()\n");
    assert_eq!(plan.emit(Syntax::Maven).unwrap().text, "");
}

#[test]
fn a_name_that_cannot_be_listed_is_refused() {
    let plan = trained_on_passes(&["a\nb"]).predict(&Request::default().tests(["a\nb"])).unwrap();
    assert!(matches!(plan.emit(Syntax::Names), Err(EmitError::LineBreak { .. })));
    assert!(matches!(plan.emit(Syntax::Pytest), Err(EmitError::NotNodeId { .. })));
}

#[test]
fn exclusions_fit_in_one_argument() {
    let tests: Vec<String> =
        (0..20_000).map(|test| format!("unit{}#case_{test}", test / 7)).collect();
    let plan = plan(&trained_on_passes(&tests), &[], TINY_BUDGET);
    for syntax in [Syntax::Nextest, Syntax::Maven] {
        let emitted = plan.emit(syntax).unwrap();
        assert!((100_000..128 << 10).contains(&emitted.text.len()), "{}", emitted.text.len());
        assert_eq!(emitted.text.matches("case_").count(), emitted.left_out);
    }
    assert_eq!(plan.emit(Syntax::PytestPlugin).unwrap().left_out, 19_999);
}

#[test]
fn a_filterset_names_only_what_can_be_a_test_binary() {
    let tests = ["@setup-script:db#db", "tests.test_a#b", "tool::bin/tool#a", "tool::bin/tool#b"];
    let text =
        plan(&trained_on_passes(&tests), &[], TINY_BUDGET).emit(Syntax::Nextest).unwrap().text;
    assert!(text.contains("binary_id(=tool::bin"), "{text}");
    assert!(!text.contains("setup") && !text.contains("test_a"), "{text}");
}

#[test]
fn a_filterset_does_not_require_a_library_that_was_renamed() {
    let mut ranker = trained_on_passes(&["old#a", "old#b", "old#c"]);
    ranker.learn(&unrelated_change(), &results(&["new#a", "new#b"], &[]));
    let text = plan(&ranker, &[], TINY_BUDGET).emit(Syntax::Nextest).unwrap().text;
    assert!(text.contains("binary_id(=new)") && !text.contains("binary_id(=old)"), "{text}");
}
