//! Tests of the network file formats.

use faultwise_bayesnet::{Format, Network, model_file, strategies};
use faultwise_core::strategies::seeded;
use proptest::prelude::*;

use crate::{assert_fails, fixture};

pub(crate) const BIF: &str = "network n { property \"a; b\"; }
variable rain { type discrete [ 2 ] { no, yes }; property position = (1, 2); }
/* two rows */ variable wet { type discrete[2] { \"no\" \"yes\" }; }
probability ( rain ) { table 0.8, 0.2; }
probability ( wet | rain ) {
  (no) 0.9, 0.1;
  (yes) 0.05, 0.95; // often
}";
pub(crate) const NET: &str = "% garden\nnet { size = (80 40); }
node rain { label = \"a \\\"b\\\"; c\"; states = (\"no\" \"yes\"); }
discrete node wet { states = (\"no\" \"yes\"); }
potential (rain) { data = (8 2); }
potential (wet | rain) { data = ((0.9 0.1) % dry\n (0.05 0.95)); }";
pub(crate) const XMLBIF: &str = "<?xml version='1.0'?><!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]><BIF><NETWORK><NAME>n</NAME>
<VARIABLE TYPE='nature'><NAME>rain</NAME><OUTCOME>no</OUTCOME><OUTCOME> y&#101;s </OUTCOME></VARIABLE>
<VARIABLE><NAME>wet</NAME><OUTCOME><![CDATA[no]]></OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
<DEFINITION><FOR>rain</FOR><TABLE>0.8 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>wet</FOR><GIVEN>rain</GIVEN><TABLE>0.9 0.1 <!-- wet --> 0.05 0.95</TABLE></DEFINITION>
</NETWORK></BIF>";
pub(crate) const XDSL: &str = "<smile><nodes>
<cpt id='rain'><state id='no'/><state id='yes'/><probabilities>0.8 0.2</probabilities></cpt>
<cpt id='wet'><state id='no'/><state id='yes'/><parents>rain</parents><probabilities>0.9 0.1 0.05 0.95</probabilities></cpt>
</nodes><extensions><genie><node id='rain'><name>Rain</name></node></genie></extensions></smile>";

fn written(network: &Network, format: Format) -> String {
    let mut bytes = Vec::new();
    network.write(format, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn every_format_gives_the_network_of_version_1() {
    let garden: Network = model_file::load(fixture("network-1.json")).unwrap();
    let flat =
        BIF.replace("(no) 0.9, 0.1;", "table 0.9 0.05 0.1 0.95;").replace("(yes) 0.05, 0.95;", "");
    let class = format!(
        "class garden {{ inputs = (); {} }}",
        NET.replace("net {", "").replace("40); }", "40);")
    );
    for text in [
        BIF,
        NET,
        XMLBIF,
        XDSL,
        &flat,
        &class,
        &BIF.replace("(no)", "default"),
        &NET.replace('\n', "\r\n"),
    ] {
        assert_eq!(Network::parse("garden", text).unwrap(), garden, "{text}");
    }
    let certain = XDSL.replace("<cpt id='wet'>", "<deterministic id='wet'>").replace(
        "<probabilities>0.9 0.1 0.05 0.95</probabilities></cpt>",
        "<resultingstates>yes no</resultingstates></deterministic>",
    );
    assert_eq!(
        Network::parse("garden", &certain).unwrap().table("wet").unwrap(),
        [0.0, 1.0, 1.0, 0.0]
    );
}

#[test]
fn xdsl_by_agrum_has_its_parents_the_other_way_round() {
    let third = "<cpt id='mud'><state id='no'/><state id='yes'/><parents>rain wet</parents>
        <probabilities>1 0 1 0 0 1 1 0</probabilities></cpt></nodes>";
    let genie = XDSL.replace("</nodes>", third);
    let agrum = format!("<!-- This network was created by pyAgrum 3.3.1 -->{genie}");
    let with_app = |text: &str, app: &str| text.replace("<genie>", &format!("<genie app='{app}'>"));
    let kept = ["rain", "wet"];
    let reversed = ["wet", "rain"];
    for (text, parents) in [
        (with_app(&genie, "aGrUM 3.3.1"), reversed),
        (with_app(&agrum, "GeNIe 4.1"), kept),
        (format!("<!-- To be opened in pyAgrum -->{genie}"), kept),
        (genie, kept),
        (agrum, reversed),
    ] {
        assert_eq!(Network::parse("f", &text).unwrap().dag().parents("mud").unwrap(), parents);
    }
}

#[test]
fn errors_name_their_line() {
    for (text, old, new, message) in [
        (BIF, "(no) 0.9, 0.1;", "", "f, line 5: the table of \"wet\" has no row for (no)"),
        (
            BIF,
            "(yes) 0.05, 0.95",
            "(yes) 0.05",
            "line 7: the table of \"wet\" has 1 values where 2",
        ),
        (BIF, "(yes)", "(maybe)", "line 7: \"rain\" has no state \"maybe\""),
        (BIF, "(yes)", "(no)", "line 7: a row of the table of \"wet\" is given twice"),
        (BIF, "| rain", "| snow", "line 5: no variable is called \"snow\""),
        (
            BIF,
            "( rain ) { table",
            "( rain | wet ) { default",
            "line 4: the arcs form a cycle: rain -> wet -> rain",
        ),
        (BIF, "0.8,", "-0.8,", "line 4: row 1 of the table of \"rain\""),
        (BIF, "[ 2 ]", "[ 3 ]", "line 2: \"rain\" declares 3 states and lists 2"),
        (BIF, "often\n}", "", "line 7: the file ends in the middle"),
        (NET, "discrete node", "utility", "line 4: it has a utility node"),
        (NET, "potential (rain) { data = (8 2); }", "", "line 3: \"rain\" has no table"),
        (XMLBIF, "'nature'", "'decision'", "line 2: it has a decision node"),
        (XMLBIF, "</NETWORK></BIF>", "", "ends in the middle"),
        (XDSL, "0.8 0.2", "0,8 0,2", "line 2: \"0,8\" is not a probability"),
        ("a,b\n", "", "", "f: it is not a network"),
    ] {
        assert_fails(Network::parse("f", &text.replace(old, new)), message);
    }
}

#[test]
fn names_are_escaped_in_dot() {
    let network = Network::builder().node("a\"]; b\\N &lt;\n", ["x"], &[], [1.0]).build().unwrap();
    assert_eq!(
        written(&network, Format::Dot),
        "digraph {\n  \"a\\\"]; b\\\\N &amp;lt;\\\\u{a}\";\n}\n"
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_is_written_is_read_unchanged(network in strategies::network(1..=6)) {
        for format in [Format::Bif, Format::XmlBif, Format::Json] {
            prop_assert_eq!(&Network::parse("f", &written(&network, format))?, &network);
        }
    }

    #[test]
    fn any_names_survive(names in prop::collection::btree_set("[ -~\t\né]{0,4}|table|1e5|[<_]5|lt5", 2..6)) {
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let count = names.len();
        let builder = Network::builder().node(names[0], names.clone(), &[], vec![1.0; count]);
        let network = builder.node(names[1], names.clone(), &names[..1], (1..=count * count).map(|n| n as f64)).build()?;
        for format in [Format::Bif, Format::XmlBif, Format::Json] {
            prop_assert_eq!(&Network::parse("f", &written(&network, format))?, &network);
        }
    }

    #[test]
    fn a_file_that_is_cut_off_never_passes(
        text in prop::sample::select(&[BIF, NET, XMLBIF, XDSL][..]),
        end: prop::sample::Index,
    ) {
        prop_assert!(Network::parse("f", &text[..end.index(text.len())]).is_err());
    }
}

#[test]
fn xmlbif_tables_are_read_in_the_order_of_their_version() {
    let garden = Network::parse("f", XMLBIF).unwrap();
    let old_tags = XMLBIF.replace("DEFINITION", "PROBABILITY").replace("OUTCOME", "VALUE");
    let old = old_tags.replace("0.9 0.1 <!-- wet --> 0.05 0.95", "0.9, 0.05, 0.1, 0.95");
    let with_version =
        |text: &str, version| text.replace("<BIF>", &format!("<BIF VERSION='{version}'>"));
    for text in [&old, &with_version(&old, "0.2"), &with_version(&old_tags, "0.3")] {
        assert_eq!(Network::parse("f", text).unwrap(), garden, "{text}");
    }
}

#[test]
fn what_would_load_with_other_probabilities_is_refused() {
    let flat_bif = BIF.replace("(yes) 0.05, 0.95;", "");
    for (text, old, new, message) in [
        (XMLBIF, "DEFINITION", "PROBABILITY", "\"wet\" is transposed"),
        (XMLBIF, "0.1 <!-- wet --> 0.05", "0.05 0.1", "\"wet\" is transposed"),
        (&flat_bif, "(no) 0.9, 0.1", "table 0.9 0.1 0.05 0.95", "\"wet\" is transposed"),
        (XMLBIF, "<GIVEN>rain</GIVEN>", "<FOR>rain</FOR>", "several variables"),
        (XMLBIF, "</GIVEN>", "</GIVEN><ENTRY/>", "<entry> is not read"),
        (XMLBIF, "</BIF>", "<NETWORK/></BIF>", "a second network"),
        (XMLBIF, "wet</NAME>", "wet</NAME><TYPE>decision</TYPE>", "a decision node"),
        (NET, "wet | rain", "wet rain", "found \"rain\" where \")\" was expected"),
    ] {
        assert_fails(Network::parse("f", &text.replace(old, new)), message);
    }
}

#[test]
fn hugin_states_may_be_unquoted_or_unlabelled() {
    for (list, states) in [
        ("([0;2.5[ [2.5;9] )", ["[0;2.5[", "[2.5;9]"]),
        ("((0;1] (1;2) )", ["(0;1]", "(1;2)"]),
        ("([0,1) [1,2) )", ["[0,1)", "[1,2)"]),
        ("(<=5% >5% )", ["<=5%", ">5%"]),
        ("(a|b {c} )", ["a|b", "{c}"]),
        ("(very low, high)", ["very low", "high"]),
        ("(low % dry\n high)", ["low", "high"]),
        ("(\"\" \"\")", ["0", "1"]),
        ("(\"\" \"\"); subtype = boolean", ["false", "true"]),
        ("(\"\" \"\"); subtype = number; state_values = (3 7.5)", ["3", "7.5"]),
        (
            "(\"\" \"\"); subtype = interval; state_values = (0 1 infinity)",
            ["0 - 1", "1 - infinity"],
        ),
    ] {
        let text = format!("node x {{ states = {list}; }} potential (x) {{ data = (0.4 0.6); }}");
        assert_eq!(Network::parse("f", &text).unwrap().variables()[0].states(), states);
    }
}

#[test]
fn bif_states_may_hold_brackets_and_numbers_may_touch_comments() {
    let text = BIF.replace("no, yes", "no (0), yes").replace("(no)", "( no (0) )");
    let network = Network::parse("f", &text.replace("0.8,", "0.8/* dry */,")).unwrap();
    assert_eq!(network.table("wet").unwrap(), [0.9, 0.1, 0.05, 0.95]);
}

#[test]
fn names_are_read_in_one_normal_form() {
    let text =
        BIF.replace("variable rain", "variable ra\u{302}in").replace(" rain )", " r\u{e2}in )");
    assert_eq!(Network::parse("f", &text).unwrap().variables()[0].name(), "r\u{e2}in");
}

#[test]
fn hugin_names_may_have_spaces_as_agrum_writes_them() {
    let text = NET.replace("rain", "heavy rain").replace("wet", "wet grass");
    let network = Network::parse("f", &text).unwrap();
    assert_eq!(network.dag().parents("wet grass").unwrap(), ["heavy rain"]);
}
