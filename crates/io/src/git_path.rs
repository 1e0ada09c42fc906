//! Decodes paths as git prints them.

/// Removes the C-style quoting that git applies to a path with unusual characters. Returns `None` if
/// `text` is not exactly one quoted path.
///
/// ```
/// use faultwise_io::unquote_git_path;
///
/// assert_eq!(unquote_git_path(r#""caf\303\251 \"x\".py""#).unwrap(), "café \"x\".py");
/// assert_eq!(unquote_git_path(r#""a.py" "b.py""#), None);
/// ```
pub fn unquote_git_path(text: &str) -> Option<String> {
    let mut rest = text.strip_prefix('"')?.strip_suffix('"')?.as_bytes();
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'), 4)
            }
            [b'\\', escaped, ..] => (unescape(escaped)?, 2),
            [b'"' | b'\\', ..] => return None,
            [byte, ..] => (byte, 1),
            [] => return Some(String::from_utf8_lossy(&bytes).into_owned()),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Returns the byte that a backslash followed by `letter` stands for.
fn unescape(letter: u8) -> Option<u8> {
    match letter {
        b'"' | b'\\' => Some(letter),
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b't' => Some(b'\t'),
        b'n' => Some(b'\n'),
        b'v' => Some(0x0B),
        b'f' => Some(0x0C),
        b'r' => Some(b'\r'),
        _ => None,
    }
}
