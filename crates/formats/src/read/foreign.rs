//! Naming the formats that are not read, so that such a file gets one message.

/// By the first four bytes.
pub fn by_signature(start: &[u8]) -> Option<&'static str> {
    Some(match start {
        b"PK\x03\x04" => "a zip archive or a spreadsheet",
        b"\xd0\xcf\x11\xe0" => "an Excel or Word file",
        [b'B', b'Z', b'h', b'1'..=b'9'] => "a bzip2 file",
        b"\xfd7zX" => "an xz file",
        b"\x04\x22\x4d\x18" => "an LZ4 file",
        b"7z\xbc\xaf" => "a 7-Zip archive",
        b"Rar!" => "a RAR archive",
        b"%PDF" => "a PDF file",
        b"PAR1" => "a Parquet file",
        b"\x89PNG" | b"GIF8" | [0xff, 0xd8, 0xff, _] => "a picture",
        b"\xff\xfe\0\0" | b"\0\0\xfe\xff" => "UTF-32",
        _ => return None,
    })
}

/// By a line at or above the first position.
pub fn by_line(line: &str) -> Option<&'static str> {
    let text = line.trim().to_lowercase();
    let starts = |marks: &[&str]| marks.iter().any(|mark| text.starts_with(mark));
    let is_member = text.starts_with('"')
        && text[1..].split_once('"').is_some_and(|(_, rest)| rest.starts_with(':'));
    let is_element = text.starts_with('<')
        && text.ends_with('>')
        && text[1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '?' || c == '!')
        && !super::is_position(line.trim().trim_matches(['<', '>']).split('<').next()?)
        || text.starts_with('<') && text.contains("</");
    let has_board = |ranks: usize, king: &str, letters: &str| {
        let is_plain = |c: char| c.is_ascii_digit() || c == '/' || letters.contains(c);
        text.split([' ', '"', ',']).any(|word| {
            word.split('/').count() == ranks
                && word.contains('9')
                && word.contains(king)
                && word.chars().all(is_plain)
        })
    };
    Some(if text.starts_with("sqlite format 3\0") {
        "an SQLite database"
    } else if line.contains("\0ustar") {
        "a tar archive"
    } else if line.trim_end_matches('\0').contains("\0\0") {
        "binary data"
    } else if line.trim_end_matches('\0').matches('\0').count() > 1 {
        "binary data, or UTF-16 with no byte-order mark, which needs --encoding utf-16le"
    } else if is_member || starts(&["{\"", "{ \"", "[{", "[ {"]) {
        "JSON, which is read only as one object with a \"fen\" on each line (`jq -c '.[]'` makes that)"
    } else if is_element {
        "HTML or XML"
    } else if has_board(10, "k", "kabnrcpeh") {
        "xiangqi"
    } else if has_board(9, "k", "krbgsnlp+") {
        "shogi"
    } else if starts(&["{\\rtf"]) {
        "an RTF document"
    } else if starts(&["\\documentclass", "\\begin{"]) {
        "LaTeX"
    } else if starts(&["create table ", "insert into "]) {
        "SQL"
    } else if starts(&["deepmate proof", "deepmate-proof"]) {
        "a proof, which is for `deepmate verify`"
    } else if starts(&["version https://git-lfs"]) {
        "a Git LFS pointer, and `git lfs pull` fetches its file"
    } else {
        return None;
    })
}
