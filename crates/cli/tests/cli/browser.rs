//! Opens each `--html` page in Chromium and checks its layout.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::{expect_status, faultwise, helps};

/// A command, its arguments, its minimum number of charts, and what a reader must see.
const PAGES: &[(&str, &str, usize, &[&str])] = &[
    ("locate", "fixtures/faultloc/tcas-v1", 1, &["tcas.c#alt_sep_test:139", "132 of 132"]),
    ("select replay", "--db fixtures/testselect/history-v1.db", 0, &["build"]),
    (
        "aging check",
        "fixtures/aging/raw/gc_parallel_bookshop.log.gz",
        1,
        &["leak", "14.4 MiB a minute"],
    ),
    ("aging forecast", "fixtures/aging/runs/c_late.csv --horizon 10s", 1, &["MiB"]),
    ("aging watch", "--every 20ms --for 500ms -- sleep 5", 1, &["sleep"]),
    ("bayes learn", "fixtures/bayesnet/data/asia-5k.csv.gz", 1, &["7 arcs", "bronc"]),
    ("bayes learn", "MARKUP", 1, &["<img src=x>", "</svg>&amp;"]),
    ("bayes query", "fixtures/bayesnet/campaign.bif --given outcome_t=ok", 1, &["outcome_t"]),
    ("bayes show", "fixtures/bayesnet/campaign.bif", 1, &["severity_t"]),
    (
        "bayes track",
        "fixtures/bayesnet/campaign.bif fixtures/bayesnet/observations.csv --ahead 5",
        2,
        &["severity", "integrity"],
    ),
    (
        "fuzz explain",
        "fixtures/fuzzplan/shop.csv.gz --choices generator,mutator --goal outcome=crash --distinct signature --method mmhc",
        5,
        &["generator matters", "outcome_t", "distinct findings"],
    ),
    (
        "fuzz plan",
        "fixtures/fuzzplan/shop.csv.gz --choices generator,mutator --goal outcome=crash",
        3,
        &["generator=checkout", "outcome_t"],
    ),
];

/// A script that returns the page's text, its number of charts, and the faults of its layout.
const INSPECTION: &str = r#"(() => {
    const all = (within, selector) => [...within.querySelectorAll(selector)];
    const box = element => element.getBoundingClientRect();
    const faults = all(document, "script, img, link, iframe").map(it => `holds ${it.outerHTML}`);
    faults.push(...performance.getEntriesByType("resource").map(it => `loads ${it.name}`));
    if (!document.title || !document.querySelector("h1")) faults.push("has no title");
    if (document.compatMode != "CSS1Compat") faults.push("is in quirks mode");
    if (document.documentElement.scrollWidth > innerWidth) faults.push("scrolls sideways");
    const charts = all(document, "svg");
    for (const chart of charts) {
        const frame = box(chart);
        if (frame.width < 100 || frame.height < 40) faults.push("has a chart too small to see");
        const labels = all(chart, "text").filter(label => label.textContent.trim());
        labels.forEach((label, index) => {
            const [a, name] = [box(label), label.textContent.trim()];
            if (a.left < frame.left - 1 || a.right > frame.right + 1
                || a.top < frame.top - 3 || a.bottom > frame.bottom + 3)
                faults.push(`cuts off the label ${name}`);
            for (const other of labels.slice(0, index)) {
                const b = box(other);
                if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
                    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 5)
                    faults.push(`writes ${name} over ${other.textContent.trim()}`);
            }
        });
    }
    const text = document.body.innerText;
    if (/\bNaN\b/.test(document.body.innerHTML)) faults.push("holds NaN");
    return { faults, text, charts: charts.length };
})()"#;

#[test]
fn every_command_with_a_page_is_listed_here() {
    for (command, _) in helps().iter().filter(|(_, help)| help.contains("--html <FILE>")) {
        assert!(PAGES.iter().any(|page| page.0 == command), "{command}");
    }
}

#[test]
#[ignore = "needs chromium on PATH"]
fn every_page_shows_its_answer() {
    let folder = tempfile::tempdir().unwrap();
    let markup = folder.path().join("markup.csv");
    let rows = "<script>,</td>\n<b>,<!--\n".repeat(50);
    std::fs::write(&markup, format!("<img src=x>,</svg>&amp;\n{rows}")).unwrap();
    let mut browser = Browser::start(folder.path());

    let mut faults = Vec::new();
    for (number, &(command, arguments, charts, words)) in PAGES.iter().enumerate() {
        let page = folder.path().join(format!("{number}.html"));
        let arguments =
            arguments.split(' ').map(|word| word.replace("MARKUP", markup.to_str().unwrap()));
        let mut run = faultwise(&command.split(' ').collect::<Vec<_>>());
        expect_status(0, run.arg("--html").arg(&page).args(arguments));
        let seen = browser.inspect(&page);
        let shows = |word: &&str| seen["text"].as_str().unwrap().contains(word);
        let enough = seen["charts"].as_u64().unwrap() >= charts as u64;
        if !(words.iter().all(shows) && enough && seen["faults"] == json!([])) {
            faults.push(format!("{command} lacks {words:?} or a chart, or has faults: {seen:#}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    let bad = folder.path().join("bad.html");
    let labels = "<text y=20>one</text><text y=20>two</text><text y=50 x=190>three</text>";
    std::fs::write(&bad, format!("<!DOCTYPE html><svg width=200>{labels}</svg>")).unwrap();
    let expected = json!(["has no title", "writes two over one", "cuts off the label three"]);
    assert_eq!(browser.inspect(&bad)["faults"], expected);
}

/// Chromium, driven with its DevTools protocol through pipes, so that no port is opened.
struct Browser {
    process: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Browser {
    fn start(folder: &Path) -> Self {
        // Chromium takes the pipes as descriptors 3 and 4. As root, it cannot use its sandbox.
        let script = "exec chromium --headless --remote-debugging-pipe --disable-gpu --disable-quic \
            --no-first-run --disable-background-networking --disable-component-update --disable-sync \
            --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1100,900 --user-data-dir=\"$0\" \
            $([ $(id -u) = 0 ] && echo --no-sandbox) 3<&0 4>&1 </dev/null >\"$0.log\" 2>&1";
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).arg(folder.join("profile"));
        let mut process = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let requests = process.stdin.take().unwrap();
        let answers = process.stdout.take().unwrap();
        Self { process, requests, answers: BufReader::new(answers) }
    }

    /// Loads `page` in a new tab, and returns the result of [`INSPECTION`].
    fn inspect(&mut self, page: &Path) -> Value {
        let tab = self.call(None, "Target.createTarget", json!({"url": "about:blank"}));
        let tab = json!({"targetId": tab["targetId"], "flatten": true});
        let session = self.call(None, "Target.attachToTarget", tab)["sessionId"].take();
        let url = format!("file://{}", page.display());
        self.call(Some(&session), "Page.enable", json!({}));
        self.call(Some(&session), "Page.navigate", json!({"url": url}));
        self.next(|message| {
            message["method"] == "Page.loadEventFired" && message["sessionId"] == session
        });
        let script = json!({"expression": INSPECTION, "returnByValue": true});
        self.call(Some(&session), "Runtime.evaluate", script)["result"]["value"].take()
    }

    /// Sends one request of the DevTools protocol, and returns its result.
    fn call(&mut self, session: Option<&Value>, method: &str, parameters: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": parameters});
        if let Some(session) = session {
            request["sessionId"] = session.clone();
        }
        self.requests.write_all(format!("{request}\0").as_bytes()).unwrap();
        let mut answer = self.next(|message| message["id"] == 1);
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].take()
    }

    /// Skips messages from the browser until one is `wanted`.
    fn next(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let messages = (&mut self.answers).split(0);
        let mut messages = messages.map(|bytes| serde_json::from_slice(&bytes.unwrap()).unwrap());
        messages.find(wanted).expect("chromium is on PATH, and keeps running")
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.requests.write_all(b"{\"id\":2,\"method\":\"Browser.close\"}\0");
        _ = self.process.wait();
    }
}
