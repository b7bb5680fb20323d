//! The pieces that all of HLO's syntax is made of: words, numbers, strings, and anything between matching brackets.

use memchr::memchr2;

/// A place in a text. It only stops at ASCII characters, so it is always on a character's boundary.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub(crate) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// What has been passed since `start`, which is an earlier copy.
    pub(crate) fn since(&self, start: Self) -> &'a str {
        &self.text[start.at..self.at]
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let start = *self;
        while self.peek().is_some_and(&belongs) {
            self.at += 1;
        }
        self.since(start)
    }

    /// Passes spaces and comments such as `/*index=5*/`, but not the end of a line.
    #[inline]
    pub(crate) fn skip_spaces(&mut self) {
        loop {
            self.at += match &self.text.as_bytes()[self.at..] {
                [b' ' | b'\t', ..] => 1,
                [b'/', b'*', rest @ ..] if let Some(end) = rest.iter().take(64).position(|&it| it == b'/') => end + 3,
                _ => return,
            };
        }
    }

    pub(crate) fn skip_blank_lines(&mut self) {
        self.take_while(|byte| byte.is_ascii_whitespace());
    }

    /// The rest of the line, without its end, which is passed too.
    pub(crate) fn line(&mut self) -> &'a str {
        let rest = self.rest();
        let line = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
        self.at = (self.at + line.len() + 1).min(self.text.len());
        line
    }

    /// Passes `token` if it comes next.
    #[inline]
    pub(crate) fn eat(&mut self, token: &str) -> bool {
        self.skip_spaces();
        let is_next = self.peek() == token.bytes().next() && (token.len() == 1 || self.rest().starts_with(token));
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    #[inline]
    pub(crate) fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    /// A name, an opcode or a key, without any `%`.
    pub(crate) fn word(&mut self) -> Option<&'a str> {
        self.eat("%");
        let word = self.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-'));
        (!word.is_empty()).then_some(word)
    }

    pub(crate) fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.skip_spaces();
        self.take_while(|byte| byte.is_ascii_digit()).parse().ok()
    }

    /// Items with commas between them, up to and past `close`.
    pub(crate) fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    pub(crate) fn numbers<T: std::str::FromStr>(&mut self, open: &str, close: &str) -> Option<Vec<T>> {
        self.expect(open)?;
        self.list(close, Self::number)
    }

    /// The inside of a string in either kind of quotes, with its escapes.
    pub(crate) fn string(&mut self) -> Option<&'a str> {
        self.skip_spaces();
        let (start, quote) = (self.at, self.peek().filter(|&byte| byte == b'"' || byte == b'\'')?);
        self.at = string_end(self.text.as_bytes(), start + 1, quote)?;
        Some(&self.text[start + 1..self.at - 1])
    }

    /// All up to a space, a comma or a closing bracket that is outside brackets and strings.
    pub(crate) fn term(&mut self) -> Option<&'a str> {
        self.balanced(|byte| matches!(byte, b' ' | b',' | b'\n'))
    }

    /// The same, but with spaces in it.
    pub(crate) fn value(&mut self) -> Option<&'a str> {
        self.balanced(|byte| matches!(byte, b',' | b'\n'))
    }

    /// If the text ends inside a bracket or a string, there is no value and the cursor is at the end.
    #[inline]
    fn balanced(&mut self, ends: impl Fn(u8) -> bool) -> Option<&'a str> {
        self.skip_spaces();
        let (bytes, start, mut at, mut depth) = (self.text.as_bytes(), *self, self.at, 0usize);
        self.at = bytes.len();
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'"' => at = string_end(bytes, at + 1, b'"')? - 1,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' if depth == 0 => break,
                b')' | b']' | b'}' => depth -= 1,
                _ if depth == 0 && ends(byte) => break,
                _ => {}
            }
            at += 1;
        }
        self.at = at;
        (depth == 0).then(|| self.since(start))
    }
}

/// Just past the closing quote.
fn string_end(bytes: &[u8], mut at: usize, quote: u8) -> Option<usize> {
    loop {
        at += memchr2(quote, b'\\', bytes.get(at..)?)?;
        if bytes[at] == quote {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// `KEY=VALUE`s with commas between them, or with spaces as in `metadata`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attributes<'a>(pub &'a str);

impl<'a> Attributes<'a> {
    /// A cursor at the value, from which a reader may go on past a comma.
    pub(crate) fn find(self, key: &str) -> Option<Cursor<'a>> {
        let mut cursor = Cursor::new(self.0);
        loop {
            cursor.skip_blank_lines();
            cursor.eat(",");
            if cursor.word() == Some(key) && cursor.eat("=") {
                return Some(cursor);
            }
            cursor.term()?;
            if !matches!(cursor.peek()?, b' ' | b',' | b'\n') {
                return None;
            }
        }
    }

    pub(crate) fn get(self, key: &str) -> Option<&'a str> {
        self.find(key)?.term()
    }

    /// Those within the braces of a value, or none.
    pub(crate) fn within(self, key: &str) -> Self {
        Self(self.get(key).and_then(|value| value.strip_prefix('{')?.strip_suffix('}')).unwrap_or_default())
    }

    pub(crate) fn number<T: std::str::FromStr>(self, key: &str) -> Option<T> {
        self.find(key)?.number()
    }

    pub(crate) fn text(self, key: &str) -> Option<String> {
        self.find(key)?.string().map(unquoted)
    }

    pub(crate) fn is_set(self, key: &str) -> bool {
        self.get(key) == Some("true")
    }
}

/// Undoes C's escapes, in which XLA writes each byte outside ASCII as three octal digits.
pub(crate) fn unquoted(inside: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), inside.as_bytes());
    while let [first, after @ ..] = rest {
        let byte;
        (byte, rest) = match (first, after) {
            (b'\\', [a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..]) => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            (b'\\', [b'n', after @ ..]) => (b'\n', after),
            (b'\\', [b'r', after @ ..]) => (b'\r', after),
            (b'\\', [b't', after @ ..]) => (b'\t', after),
            (b'\\', [plain, after @ ..]) => (*plain, after),
            _ => (*first, after),
        };
        bytes.push(byte);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
