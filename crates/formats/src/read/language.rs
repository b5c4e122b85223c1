//! The piece letters of other languages.

use std::str::FromStr;

const ENGLISH: [char; 5] = ['K', 'Q', 'R', 'B', 'N'];
const LANGUAGES: [Language; 21] = [
    Language::new("en", "English", "K Q R B N"),
    Language::new("fr", "French", "R D T F C"),
    Language::new("de", "German", "K D T L S"),
    Language::new("es", "Spanish", "R D T A C"),
    Language::new("it", "Italian", "R D T A C"),
    Language::new("pt", "Portuguese", "R D T B C"),
    Language::new("nl", "Dutch", "K D T L P"),
    Language::new("ru", "Russian", "Kp Ф Л C K"),
    Language::new("uk", "Ukrainian", "Kp Ф T C K"),
    Language::new("pl", "Polish", "K H W G S"),
    Language::new("cs", "Czech", "K D V S J"),
    Language::new("sk", "Slovak", "K D V S J"),
    Language::new("hu", "Hungarian", "K V B F H"),
    Language::new("ro", "Romanian", "R D T N C"),
    Language::new("hr", "Croatian", "K D T L S"),
    Language::new("sv", "Swedish", "K D T L S"),
    Language::new("da", "Danish", "K D T L S"),
    Language::new("no", "Norwegian", "K D T L S"),
    Language::new("fi", "Finnish", "K D T L R"),
    Language::new("is", "Icelandic", "K D H B R"),
    Language::new("tr", "Turkish", "Ş V K F A"),
];

/// A language that moves are written in. It is parsed from its ISO 639-1 code or its English name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Constructor, derive_more::Display)]
#[display("{code}")]
pub struct Language {
    code: &'static str,
    name: &'static str,
    /// In the order of [`ENGLISH`], with Latin letters for the Cyrillic ones that look the same.
    letters: &'static str,
}

fn latin(letter: char) -> char {
    match letter {
        'К' => 'K',
        'р' => 'p',
        'С' => 'C',
        'Т' => 'T',
        _ => letter,
    }
}

impl Language {
    pub fn all() -> impl Iterator<Item = Language> {
        LANGUAGES.into_iter()
    }

    /// Moves with English piece letters in place of this language's.
    pub fn translate(self, moves: &str) -> String {
        let mut english = String::with_capacity(moves.len());
        let mut rest = moves;
        while let Some(letter) = rest.chars().next() {
            let (letter, after) = self.piece(rest).unwrap_or((letter, &rest[letter.len_utf8()..]));
            english.push(letter);
            rest = after;
        }
        english
    }

    /// The English letter of the piece that a text starts with, and the text after it.
    fn piece(self, text: &str) -> Option<(char, &str)> {
        text.starts_with(char::is_uppercase).then_some(())?;
        self.letters.split(' ').zip(ENGLISH).find_map(|(name, english)| {
            let mut letters = text.chars();
            let is_named = name.chars().all(|letter| letters.next().map(latin) == Some(letter));
            // No move has a longer run of letters than `bxd`, so this is a word such as `Drohung`.
            let run = letters.as_str().chars().take(4).take_while(|c| c.is_alphabetic());
            let is_word =
                run.clone().count() == 4 || run.clone().any(|c| !"abcdefghxасех".contains(c));
            (is_named && !is_word).then_some((english, letters.as_str()))
        })
    }
}

impl FromStr for Language {
    type Err = String;

    fn from_str(text: &str) -> Result<Language, String> {
        let is_named = |known: &Language| {
            [known.code, known.name].iter().any(|name| name.eq_ignore_ascii_case(text))
        };
        let codes = || LANGUAGES.map(|language| language.code).join(", ");
        Language::all().find(is_named).ok_or_else(|| format!("use one of {}", codes()))
    }
}
