//! Counting duals by where they are.

use super::{Analysis, Attack, Play};

/// How many variations have more than one quickest continuation. Threats are no variations, nor
/// are defences beside the main line that parry nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Duals {
    /// In the main line.
    pub main_line: usize,
    /// In the other variations that are as long as their key.
    pub full_length: usize,
    /// In the shorter ones.
    pub short: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Main,
    FullLength,
    Short,
}

impl Line {
    fn beside(self) -> Line {
        if self == Line::Main { Line::FullLength } else { self }
    }
}

impl Analysis {
    pub fn duals_apart(&self) -> Duals {
        let mut duals = Duals::default();
        duals.add_attacks(&self.keys, self.main_key(), Line::Main);
        self.post_key.iter().for_each(|play| duals.add_play(play, Line::Main));
        duals
    }
}

impl Duals {
    /// All three counts together.
    pub fn all(self) -> usize {
        self.main_line + self.full_length + self.short
    }

    fn add_attacks(&mut self, attacks: &[Attack], followed: Option<&Attack>, line: Line) {
        for attack in attacks {
            let is_followed = followed.is_some_and(|followed| followed.m == attack.m);
            let line = if is_followed { line } else { line.beside() };
            attack.play.as_deref().inspect(|play| self.add_play(play, line));
        }
    }

    fn add_play(&mut self, play: &Play, line: Line) {
        let (main, longest) = (play.main_defence().map(|defence| defence.m), play.length() - 1);
        for defence in play.defences.iter().filter(|defence| defence.length() > 0) {
            let line = match defence.length() {
                length if length < longest => Line::Short,
                _ if Some(defence.m) == main => line,
                _ => line.beside(),
            };
            let count = match line {
                Line::Main => &mut self.main_line,
                _ if !defence.parries => continue,
                Line::FullLength => &mut self.full_length,
                Line::Short => &mut self.short,
            };
            *count += usize::from(defence.continuations.len() > 1);
            self.add_attacks(&defence.continuations, Some(defence.continuation()), line);
        }
    }
}
