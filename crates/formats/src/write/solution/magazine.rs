//! The solution as a magazine prints it: `1.Ra6! (zugzwang) bxa6 2.b7#; B~ 2.Rxa7#`.

use std::{
    cmp::Reverse,
    collections::HashSet,
    fmt::{self, Display},
};

use deepmate_board::{Key, Move, Position, Role};
use deepmate_model::{
    Distance,
    analysis::{Attack, Defence, Play, Stage},
    composer::order,
};

use super::{Export, notation::numbered, rows::Sequel, statement::line_of, verdict::untested};

const WIDTH: usize = 100;
/// A longer problem is printed with its variations of full length only, and its first threat.
const LONGEST_IN_FULL: Distance = 4;
const MOST_HIDDEN_DUALS: usize = 10;
const SET_PLAY: &str = "Set play";
const NO_DUAL_TEST: char = '°';

/// The first line goes on where the text before it ends. The others are side lines.
type Lines = Vec<String>;

impl Export<'_> {
    /// The author, the source, and the stipulation with the count of men. Each line is ended.
    pub fn magazine_heading(&self) -> String {
        let lines = self.heading.lines().into_iter().map(|line| format!("{line}\n"));
        lines.chain([format!("{} {}\n", self.analysis.stipulation, self.count_of_men())]).collect()
    }

    /// The solutions, the tries and the set play.
    pub fn magazine(&self) -> impl Display {
        fmt::from_fn(|f| {
            let (analysis, root) = (self.analysis, self.analysis.root());
            let lines = |lines: &[Vec<Move>]| -> Lines {
                lines.iter().map(|line| numbered(analysis, line, self.pieces)).collect()
            };
            let first_moves = |attacks: &[Attack], mark| -> Lines {
                let one = |attack: &Attack| {
                    let first = format!("1.{}{mark}", self.short(root, attack.m));
                    Writer::new(self).opening(first, attack.play.as_deref(), &root.play(attack.m))
                };
                attacks.iter().flat_map(one).collect()
            };
            let mut solution = [lines(&analysis.lines), first_moves(&analysis.keys, '!')].concat();
            if let Some(play) = &analysis.post_key {
                solution.extend(Writer::new(self).opening(String::new(), Some(play), root));
            }
            let mut set_play = lines(&analysis.set_lines);
            let groups = Writer::new(self).groups(&analysis.set_play, &[], &root.pass(), 1, 0);
            if are_last_moves(&groups) {
                set_play.extend(joined(groups, 1).iter().map(|line| format!("1...{line}")));
            } else {
                set_play.extend(groups.into_iter().flat_map(|group| numbered_line(group, 1)));
            }
            let title = if analysis.count() > 1 { "Solutions" } else { "Solution" };
            let tries = first_moves(&analysis.tries, '?');
            let mut has_mark = false;
            for (title, lines) in [
                (title, solution),
                ("Duals in the main line", self.main_duals()),
                ("Duals in short variations", self.hidden_duals()),
                ("Tries", tries),
                (SET_PLAY, set_play),
            ] {
                if !lines.is_empty() {
                    writeln!(f, "{title}:")?;
                }
                has_mark |= lines.iter().any(|line| line.contains(NO_DUAL_TEST));
                lines.iter().try_for_each(|line| wrap(f, line))?;
            }
            if has_mark {
                writeln!(f, "{NO_DUAL_TEST} Not tested for duals.")?;
            }
            Ok(())
        })
    }

    /// The line of each dual in a long problem's main line. A cook's stands among the solutions.
    fn main_duals(&self) -> Lines {
        let (analysis, mut lines) = (self.analysis, Lines::new());
        for main in analysis.main_moves().iter().filter(|_| self.is_long()) {
            let others = main.others.iter().filter(|other| main.number > 1 && other.length() > 1);
            lines.extend(others.map(|other| line_of(analysis, main, other, self.pieces)));
        }
        lines
    }

    /// The duals that a long problem's variations of full length do not show, each from the
    /// defence that leaves those.
    fn hidden_duals(&self) -> Lines {
        let (analysis, mut lines) = (self.analysis, Lines::new());
        let root = analysis.root();
        let keys =
            analysis.keys.iter().filter_map(|key| Some((key.play.as_deref()?, root.play(key.m))));
        let plays = keys.chain(analysis.post_key.iter().map(|play| (play, *root)));
        for (play, after) in plays.filter(|_| self.is_long() && !self.all_defences) {
            self.list_duals(play, &after, 1, "", &mut lines);
        }
        if lines.len() > MOST_HIDDEN_DUALS {
            lines[MOST_HIDDEN_DUALS] = "and more".into();
        }
        lines
    }

    fn list_duals(
        &self,
        play: &Play,
        after: &Position,
        number: usize,
        path: &str,
        lines: &mut Lines,
    ) {
        for defence in play.defences.iter().filter(|it| it.parries && it.length() > 0) {
            let (before, name) = (after.play(defence.m), self.short(after, defence.m));
            let path = match path {
                "" if defence.length() + 1 == play.length() => String::new(),
                "" => format!("{number}...{name} {}.", number + 1),
                _ => format!("{path} {name} {}.", number + 1),
            };
            let (attacks, followed) = (&defence.continuations, defence.continuation());
            let line = path.clone() + &self.choice(attacks, followed, &before);
            if lines.len() > MOST_HIDDEN_DUALS {
                return;
            } else if !path.is_empty() && attacks.len() > 1 && !lines.contains(&line) {
                lines.push(line);
            }
            if let Some(play) = &followed.play {
                let path =
                    if path.is_empty() { path } else { path + &self.short(&before, followed.m) };
                self.list_duals(play, &before.play(followed.m), number + 1, &path, lines);
            }
        }
    }

    /// For a test that is still running: the sections that differ from those in `printed`, which
    /// it brings up to date. The set play is tested last, so it waits for the result.
    pub fn news(&self, printed: &mut Vec<String>) -> Option<String> {
        let mut sections = Vec::<String>::new();
        let text = self.magazine().to_string();
        for line in text.split_inclusive('\n').take_while(|line| !line.starts_with(SET_PLAY)) {
            match sections.last_mut() {
                Some(section) if !line.ends_with(":\n") => *section += line,
                _ => sections.push(line.into()),
            }
        }
        let news: String = sections.iter().filter(|it| !printed.contains(it)).cloned().collect();
        *printed = sections;
        (!news.is_empty())
            .then(|| format!("{news}Still to be tested: {}.\n", untested(self.analysis)))
    }

    /// What stands in brackets after the move of this number.
    fn sequel(&self, play: Option<&Play>, after: &Position, number: usize) -> String {
        match Sequel::of(play, after) {
            Sequel::None => String::new(),
            Sequel::Cut => " ...".into(),
            Sequel::Zugzwang => " (zugzwang)".into(),
            Sequel::Threat => {
                let (threats, before) = (play.map_or(&[][..], Play::threats), after.pass());
                let aim = self.analysis.stipulation.aim();
                let mut words = self.pieces.variation(before, &threats[0], number + 1, aim);
                words[0] = format!("{}.{}", number + 1, self.choice(threats, &threats[0], &before));
                format!(" ({})", words.join(" "))
            }
        }
    }

    /// `Qa1/Qb2`, with the one that is followed first.
    fn choice(&self, attacks: &[Attack], followed: &Attack, before: &Position) -> String {
        let others = attacks.iter().filter(|attack| attack.m != followed.m);
        let moves = [followed].into_iter().chain(others).map(|it| self.short(before, it.m));
        moves.collect::<Vec<_>>().join("/")
    }

    fn is_long(&self) -> bool {
        self.analysis.stipulation.moves() > LONGEST_IN_FULL
    }

    fn short(&self, before: &Position, m: Move) -> String {
        self.pieces.short(before, m, self.analysis.stipulation.aim())
    }
}

/// Defences that are met alike.
struct Group {
    defences: Vec<Move>,
    label: String,
    length: Distance,
    answer: Lines,
}

struct Writer<'a> {
    export: &'a Export<'a>,
    /// Positions whose play is printed, so that a transposition ends in `etc.`
    seen: HashSet<Key>,
}

impl<'a> Writer<'a> {
    fn new(export: &'a Export<'a>) -> Writer<'a> {
        Writer { export, seen: HashSet::new() }
    }

    /// A key or a try, with all that follows it.
    fn opening(&mut self, first: String, play: Option<&Play>, after: &Position) -> Lines {
        let mut head = first + &self.export.sequel(play, after, 1);
        let Some(play) = play else { return vec![head] };
        let groups = self.variations(play, after, 1);
        let mut lines = Vec::new();
        if are_last_moves(&groups) {
            let dots = if self.export.analysis.post_key.is_some() { "1..." } else { "" };
            joined(groups, 1).iter().for_each(|line| head += &format!(" {dots}{line}"));
        } else {
            lines.extend(groups.into_iter().flat_map(|group| side_line(group, 1)));
        }
        lines.splice(..0, Some(head.trim_start().to_owned()).filter(|head| !head.is_empty()));
        if !play.refutations.is_empty() {
            let moves: Vec<_> =
                play.refutations.iter().map(|&m| self.export.short(after, m)).collect();
            let but = format!("but 1...{}!", moves.join("/"));
            match lines.as_mut_slice() {
                [only] => {
                    *only += &format!("{} {but}", if only.ends_with(['?', ')']) { "" } else { ";" })
                }
                _ => lines.push(format!("  {but}")),
            }
        }
        lines
    }

    fn variations(&mut self, play: &Play, after: &Position, number: usize) -> Vec<Group> {
        let least = if self.export.is_long() { play.length() - 1 } else { 0 };
        self.groups(&play.defences, &play.refutations, after, number, least)
    }

    fn groups(
        &mut self,
        defences: &[Defence],
        refutations: &[Move],
        position: &Position,
        number: usize,
        least: Distance,
    ) -> Vec<Group> {
        let is_shown = |it: &&Defence| {
            self.export.all_defences
                || (it.parries || it.is_main && self.export.is_long()) && it.length() >= least
        };
        let mut shown: Vec<_> = defences.iter().filter(is_shown).collect();
        // No transposition cuts the main line short.
        shown.sort_by_key(|it| !it.is_main);
        let main = shown.first().filter(|it| it.is_main && it.length() > 1).map(|it| it.m);
        let mut groups: Vec<Group> = Vec::new();
        for defence in &shown {
            let (m, length) = (defence.m, defence.length());
            let answer = self.answer(defence, &position.play(m), number + 1);
            match groups.iter_mut().find(|group| group.answer == answer) {
                Some(group) => group.defences.push(m),
                None => {
                    groups.push(Group { defences: vec![m], label: String::new(), length, answer })
                }
            }
        }
        let printed: Vec<_> =
            shown.iter().map(|defence| defence.m).chain(refutations.iter().copied()).collect();
        for group in &mut groups {
            group.defences.sort_by_key(|&m| order(m));
            group.label = self.label(&group.defences, &printed, position);
        }
        groups.sort_by_key(|it| {
            let is_main = main.is_some_and(|main| it.defences.contains(&main));
            (!is_main, Reverse(it.length), it.defences[0].from(), !it.label.contains('~'))
        });
        groups
    }

    /// `B~` stands for most moves of a piece, and only if each of its other moves is printed.
    fn label(&self, defences: &[Move], printed: &[Move], position: &Position) -> String {
        let legal = position.legal_moves();
        let of_one_man = |moves: &[Move]| {
            let (from, role) = (moves[0].from(), position.role_of(moves[0].from()));
            let all: Vec<_> = legal.iter().filter(|m| m.from() == from).collect();
            let is_random = role != Role::Pawn
                && moves.len() >= 2
                && 2 * moves.len() > all.len()
                && all.iter().all(|m| printed.contains(m));
            let has_twin = (position.by_role(role) & position.us()).more_than_one();
            let letter = self.export.pieces.of(role);
            match is_random {
                true if has_twin => vec![format!("{letter}{}~", position.label(from))],
                true => vec![format!("{letter}~")],
                false => moves.iter().map(|&m| self.export.short(position, m)).collect(),
            }
        };
        let men = defences.chunk_by(|a, b| a.from() == b.from());
        men.flat_map(of_one_man).collect::<Vec<_>>().join("/")
    }

    /// What follows a defence, from the attack of this number on.
    fn answer(&mut self, defence: &Defence, before: &Position, number: usize) -> Lines {
        if defence.length() == 0 {
            return vec![String::new()];
        }
        let followed = defence.continuation();
        let mut choice = self.export.choice(&defence.continuations, followed, before);
        let is_reached = self.export.analysis.stage >= Stage::Duals || followed.is_main;
        if !defence.has_all_continuations && (is_reached || !followed.distance.is_exact()) {
            choice.push(NO_DUAL_TEST);
        }
        self.follow(&choice, followed, before, number)
    }

    /// A choice of attacks, and the play after one of them.
    fn follow(&mut self, choice: &str, attack: &Attack, before: &Position, number: usize) -> Lines {
        let (export, after) = (self.export, before.play(attack.m));
        let mut text = format!("{number}.{choice}");
        let Some(play) = attack.play.as_deref() else {
            return vec![text + &export.sequel(None, &after, number)];
        };
        if attack.length() > 2 && !self.seen.insert(after.key()) {
            return vec![text + " etc."];
        } else if !export.is_long() {
            text += &export.sequel(Some(play), &after, number);
        }
        let mut groups = self.variations(play, &after, number);
        // In a long problem, the threat is a variation where no other is as long.
        if let Some(threat) =
            play.threats().first().filter(|_| groups.is_empty() && export.is_long())
        {
            let choice = export.choice(play.threats(), threat, &after.pass());
            let (length, answer) =
                (threat.length(), self.follow(&choice, threat, &after.pass(), number + 1));
            groups.push(Group { defences: Vec::new(), label: "~".into(), length, answer });
        }
        let mut lines = joined(groups, number);
        match lines.first_mut() {
            Some(first) => *first = format!("{text} {first}"),
            None => lines.push(text),
        }
        lines
    }
}

fn are_last_moves(groups: &[Group]) -> bool {
    groups.iter().all(|group| group.length <= 1)
}

fn labelled(Group { label, mut answer, .. }: Group) -> Lines {
    answer[0] = format!("{label} {}", answer[0]).trim_end().into();
    answer
}

fn numbered_line(group: Group, number: usize) -> Lines {
    let mut lines = labelled(group);
    lines[0].insert_str(0, &format!("{number}..."));
    lines
}

fn side_line(group: Group, number: usize) -> Lines {
    numbered_line(group, number).iter().map(|line| format!("  {line}")).collect()
}

/// Last moves share a line. Of longer variations, the first goes on and the others are side lines.
fn joined(groups: Vec<Group>, number: usize) -> Lines {
    if are_last_moves(&groups) {
        let parts: Lines = groups.into_iter().flat_map(labelled).collect();
        return Some(parts.join("; ")).filter(|line| !line.is_empty()).into_iter().collect();
    }
    let mut groups = groups.into_iter();
    let mut lines = groups.next().map(labelled).unwrap_or_default();
    lines.extend(groups.flat_map(|group| side_line(group, number)));
    lines
}

fn wrap(f: &mut fmt::Formatter, line: &str) -> fmt::Result {
    let text = line.trim_start();
    let indent = line.len() - text.len();
    let mut width = indent;
    write!(f, "{:indent$}", "")?;
    for (index, word) in text.split(' ').enumerate() {
        let length = word.chars().count();
        if index > 0 && width + 1 + length > WIDTH {
            width = indent + 6;
            write!(f, "\n{:width$}", "")?;
        } else if index > 0 {
            width += 1;
            f.write_str(" ")?;
        }
        width += length;
        f.write_str(&word.replace('\u{a0}', " "))?;
    }
    writeln!(f)
}
