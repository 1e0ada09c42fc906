//! What every command shares.

use crate::{ends, faultwise};

#[test]
fn every_help_shows_an_example() {
    let (help, _) = ends(0, &mut faultwise(&["--help"]));
    assert!(help.contains("Example"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.filter(|line| !line.starts_with("   "));
    let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"completions"));
    for command in commands.into_iter().filter(|&command| command != "help") {
        assert!(ends(0, &mut faultwise(&[command, "--help"])).0.contains("Example"), "{command}");
    }
}

#[test]
fn completions_are_printed() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(ends(0, &mut faultwise(&["completions", shell])).0.contains("threads"));
    }
}

#[test]
fn bad_usage_ends_with_2() {
    for arguments in [&[][..], &["nothing"], &["completions", "bash", "--threads", "0"]] {
        let (output, error) = ends(2, &mut faultwise(arguments));
        assert!(output.is_empty() && error.contains("--help"));
    }
}
