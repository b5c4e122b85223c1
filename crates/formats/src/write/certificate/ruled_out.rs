//! Adding the defender's strategy to a proof file, which makes it a certificate.

use std::fmt::{self, Write};

use deepmate_board::Move;
use deepmate_model::{
    Distance, NEVER, Problem,
    refutation::{Refutation, Refutations},
};
use deepmate_proof::{CERTIFICATE_VERSION, MAGIC};

use super::head;

/// Whether a proof file, or its start, is of a certificate.
pub fn is_certificate(proof: &str) -> bool {
    proof.lines().next() == Some(&format!("{MAGIC} {CERTIFICATE_VERSION}"))
}

/// `mate` is the proof of the mate, if there is one. What that rules out itself is left out.
///
/// The text is not checked here: give it to [`check`](super::check) before trusting it.
pub fn certify(problem: &Problem, mate: Option<&str>, refutations: &Refutations) -> String {
    let mut lines = mate.unwrap_or_default().lines();
    let claim = lines.find_map(|line| line.strip_prefix("claim ")).unwrap_or("no-mate");
    let mut text = head(problem, CERTIFICATE_VERSION, claim);
    let steps = lines.take_while(|line| line.starts_with(|first: char| first.is_ascii_digit()));
    text.extend(steps.flat_map(|step| [step, "\n"]));
    write_all(refutations, &mut text).expect("a string takes any text");
    text
}

fn write_all(Refutations { claim, done, .. }: &Refutations, text: &mut String) -> fmt::Result {
    writeln!(text, "at-least {}", moves(claim.at_least))?;
    if let Some((within, keys)) = &claim.keys {
        writeln!(text, "keys {within} {}", claim.root.position.uci_line(keys).join(" "))?;
    }
    done.iter().try_for_each(|refutation| write_one(refutation, text))?;
    writeln!(text, "end")
}

/// The most frequent defence is written once, for all of its attacks.
fn write_one(refutation: &Refutation, text: &mut String) -> fmt::Result {
    let Refutation { position, within, defences } = refutation;
    let count = |m: &&Move| defences.iter().filter(|&&other| other == Some(**m)).count();
    let usual = defences.iter().flatten().max_by_key(count).copied();
    let word = usual.map_or("-".into(), |m| position.uci(m));
    write!(text, "no-mate {} {} {word}", moves(*within), position.fen())?;
    for (&attack, &defence) in position.legal_moves().iter().zip(defences) {
        if let Some(m) = defence.filter(|_| defence != usual) {
            write!(text, " {}:{}", position.uci(attack), position.uci(m))?;
        }
    }
    writeln!(text)
}

fn moves(count: Distance) -> String {
    if count == NEVER { "never".into() } else { count.to_string() }
}
