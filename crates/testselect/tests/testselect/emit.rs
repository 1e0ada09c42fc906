//! The limits of what is emitted. The command's tests run it under the real runners.

use faultwise_testselect::{EmitError, Goal, Predictor, Request, Syntax};

use crate::{TINY, plan, settled};

#[test]
fn a_list_from_the_history_alone_is_refused() {
    let plan = plan(&settled(&["a#b", "a#c"]), &[], Goal::Everything);
    assert_eq!(plan.emit(Syntax::Names), Err(EmitError::Incomplete));
    assert_eq!(plan.emit(Syntax::Pytest), Err(EmitError::Incomplete));
    assert_eq!(plan.emit(Syntax::Nextest).unwrap().text, "all()\n");
    assert_eq!(plan.emit(Syntax::Maven).unwrap().text, "");
}

#[test]
fn a_name_that_cannot_be_listed_is_refused() {
    let plan = settled(&["a\nb"]).predict(&Request::default().tests(["a\nb"])).unwrap();
    assert!(matches!(plan.emit(Syntax::Names), Err(EmitError::LineBreak { .. })));
    assert!(matches!(plan.emit(Syntax::Pytest), Err(EmitError::NotNodeId { .. })));
}

#[test]
fn exclusions_fit_in_one_argument() {
    let tests: Vec<String> =
        (0..20_000).map(|test| format!("unit{}#case_{test}", test / 7)).collect();
    let plan = plan(&settled(&tests), &[], TINY);
    for syntax in [Syntax::Nextest, Syntax::Maven] {
        let emitted = plan.emit(syntax).unwrap();
        assert!((100_000..128 << 10).contains(&emitted.text.len()), "{}", emitted.text.len());
        assert_eq!(emitted.text.matches("case_").count(), emitted.left_out);
    }
    assert_eq!(plan.emit(Syntax::PytestPlugin).unwrap().left_out, 19_999);
}
