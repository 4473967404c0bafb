//! Java's regular expressions.

use std::ops::Range;

use fancy_regex::Regex;

use crate::exec::{TaskResult, UsageError};

/// Models `java.util.regex.Pattern`.
#[derive(Clone)]
pub struct Pattern(Regex);

impl Pattern {
    pub fn new(java: &str) -> Result<Pattern, UsageError> {
        let error =
            |error| UsageError::new(format!("`{java}` is no regular expression: {error}"), "write it as in Java");
        Regex::new(&translate(java)).map(Pattern).map_err(error)
    }

    /// Visits a group of each match. Unlike in Rust, an empty match may follow another match at once.
    pub fn each_match(
        &self,
        text: &str,
        group: usize,
        mut visit: impl FnMut(Option<Range<usize>>) -> TaskResult,
    ) -> TaskResult {
        let mut from = 0;
        while from <= text.len() {
            let found = match group {
                0 => self.0.find_from_pos(text, from)?.map(|whole| (whole, Some(whole))),
                _ => self.0.captures_from_pos(text, from)?.and_then(|groups| Some((groups.get(0)?, groups.get(group)))),
            };
            let Some((whole, part)) = found else { break };
            visit(part.map(|part| part.range()))?;
            from = whole.end();
            if whole.range().is_empty() {
                let next = text[from..].chars().next().unwrap_or_default();
                from += next.len_utf8();
                // Java steps on by one UTF-16 unit, and so matches again in the middle of an emoji.
                if next.len_utf16() == 2 {
                    visit(part.map(|part| part.range()))?;
                }
            }
        }
        Ok(())
    }
}

/// Java's classes are ASCII, its dot stops at more line ends, and it can quote.
fn translate(java: &str) -> String {
    const POSIX: [&str; 13] = [
        "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
        "Space",
    ];
    let (mut rust, mut rest, mut depth) = (String::new(), java, 0_u32);
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        let Some(escaped) = rest.chars().next().filter(|_| letter == '\\') else {
            depth = (depth + u32::from(letter == '[')).saturating_sub(u32::from(letter == ']'));
            match letter {
                '.' if depth == 0 && !java.contains("(?s") => rust += r"[^\n\r\x{85}\x{2028}\x{2029}]",
                _ => rust.push(letter),
            }
            continue;
        };
        rest = &rest[escaped.len_utf8()..];
        let named =
            rest.strip_prefix('{').and_then(|inside| inside.split_once('}')).filter(|(name, _)| POSIX.contains(name));
        let class = match (escaped.to_ascii_lowercase(), named) {
            ('d', _) => "digit",
            ('w', _) => "word",
            ('s', _) => "space",
            ('h', _) => "blank",
            ('p', Some((name, after))) => (rest = after, name).1,
            _ => "",
        };
        if !class.is_empty() {
            rust +=
                &format!("[[:{}{}:]]", if escaped.is_ascii_uppercase() { "^" } else { "" }, class.to_ascii_lowercase());
        } else if escaped == 'Q' {
            let quoted;
            (quoted, rest) = rest.split_once(r"\E").unwrap_or((rest, ""));
            rust += &regex::escape(quoted);
        } else if escaped.is_ascii_alphanumeric() {
            rust.extend(['\\', escaped]);
        } else {
            rust += &regex::escape(escaped.encode_utf8(&mut [0; 4]));
        }
    }
    rust
}
