//! Popeye's input, as Popeye reads it, and Olive's.

mod support;

use support::*;

#[test]
fn languages_separators_and_abbreviations() {
    for input in [
        "beg fors ~ stip #2 end",
        "BeginProblem pie whi kc8 ra1 pb6 bla ka8 bb8 pa7b7 stip\n#2 end",
        "Forsyth kbK5pp7P38R\nStipulation # 2",
        "Forsyth @\nStipulation #2",
        "BeginProblem;Stip #2;Pieces w K c8,Ra1,Pb6 bl Ka8 B b8 P a7b7;Opt Var,Try;EndProblem\nfor March",
        "AnfangProblem\nForderung #2\nSteine weiss Kc8 Ta1 Bb6 schwarz Ka8 Lb8 Ba7b7\nEndeProblem",
        "DebutProbleme\nEnonce #2 Forsyth rfR5/pp6/1P6/8/8/8/8/T7\nFinProbleme",
        "Begin\nStip #2 Forsyth ~\nEnd\nStip #3 Forsyth ~\nEnd",
    ] {
        check(input, &["@ #2"]);
    }
    check("Begin Stip #2 Fors ~ Next Stip #2 Fors ~ End\nBegin Stip #2 Fors ~", &["@ #2"; 3]);
}

#[test]
fn options_that_change_the_position() {
    check("Begin\nRemark next twin\nForsyth ~\nOption HalfDuplex\nStip #2", &["~ b - - 0 1 #2"]);
    check("Begin Forsyth ~ Option Duplex Stip #2", &["@ #2", "~ b - - 0 1 #2 [duplex]"]);
    check("Begin Forsyth ~ Option PostKeyPlay Stip #3", &["~ b - - 0 1 #2"]);
    let castles =
        "Begin Forsyth r3k2r/8/8/Pp6/8/8/8/R3K2R Stip #1 Option NoCastling a1 e8 EnPassant b7b6b5";
    check(castles, &["r3k2r/8/8/Pp6/8/8/8/R3K2R w K b6 0 1 #1"]);
}

#[test]
fn every_orthodox_twin() {
    for (twin, placement) in [
        ("rem b1", "8/8/8/8/8/k7/8/2K5"),
        ("Move b1 d4", "8/8/8/8/3N4/k7/8/2K5"),
        ("Exchange a3 c1 Remove b1", "8/8/8/8/8/K7/8/2k5"),
        ("Move b1 h8 Add black Sh8 Pd4", "7n/8/8/8/3p4/k7/8/2K5"),
        ("rem b1 Rotate 90", "8/8/8/8/8/7K/8/5k2"),
        ("rem b1 Rotate 270", "2k5/8/K7/8/8/8/8/8"),
        ("rem b1 Mirror a1<-->h1", "8/8/8/8/8/7k/8/5K2"),
        ("rem b1 Mirror a1<-->a8", "2K5/8/k7/8/8/8/8/8"),
        ("rem b1 Mirror a1<-->h8", "5k2/8/7K/8/8/8/8/8"),
        ("rem b1 Mirror a8<-->h1", "8/8/8/8/8/K7/8/2k5"),
        ("rem b1 Shift a1 b3", "8/8/8/1k6/8/3K4/8/8"),
        ("Substitute S B", "8/8/8/8/8/k7/8/1BK5"),
        ("PolishType", "8/8/8/8/8/K7/8/1nk5"),
    ] {
        let input = format!("Begin Stip #2 Pieces white Kc1 Sb1 black Ka3 Zero {twin}");
        check(&input, &[&format!("{placement} w - - 0 1 #2 [a)]")]);
    }
    check(
        "Begin Forsyth ~ Stip #2\nTwin Move a1 b1\nTwin Cont Add black Sh1 Stip #3\nTwin Shift a1 a2\nTwin Move a1 c1",
        &[
            "@ #2 [a)]",
            "kbK5/pp6/1P6/8/8/8/8/1R6 w - - 0 1 #2 [b)]",
            "kbK5/pp6/1P6/8/8/8/8/1R5n w - - 0 1 #3 [c)]",
            "4: the man on a8 would leave the board",
            "kbK5/pp6/1P6/8/8/8/8/2R5 w - - 0 1 #2 [e)]",
        ],
    );
}

#[test]
fn what_is_not_obeyed_is_refused_once_and_by_name() {
    for (clause, cause) in [
        ("Stipulation h==2", "1: the stipulation \"h==2\"..."),
        ("Condition Circe Madrasi", "1: the fairy condition Circe..."),
        ("Pieces white Gh1", "1: the fairy piece G..."),
        ("Pieces white LEh1", "1: the fairy piece LE..."),
        ("Pieces white Sh1 G2h2", "1: G2 is a fairy piece..."),
        ("Pieces white S h1 b1 h2", "1: b1 is a fairy piece..."),
        ("Pieces white Nh1", "1: N is Popeye's nightrider..."),
        ("Pieces neutral Sh1", "1: neutral men..."),
        ("Pieces white Royal Sh1", "1: \"Royal\" is a fairy piece..."),
        ("Option Quodlibet", "1: the option Quodlibet..."),
        ("Option Var MaxFlight Try", "1: the option MaxFlightsquares takes a number"),
        ("Option NonTrivial 0", "1: the option NonTrivial takes two numbers"),
        ("Option Max 2", "1: Max may be..."),
        ("Option Varation", "1: \"Varation\"..."),
    ] {
        let input = format!("Begin Forsyth ~ {clause} Twin Move a1 a2\nNext Forsyth ~ Stip #2");
        check(&input, &[cause, "@ #2"]);
    }
}

#[test]
fn a_document_may_not_expand_beyond_the_limit() {
    let items = "a,".repeat(120_000);
    let nested: String = (0..29).map(|level| format!("&n{level} [")).collect();
    let doubled = "b: &b [*a, *a]\nc: &c [*b, *b]\nd: &d [*c, *c]\n";
    for rest in [
        format!("a: {nested}{items}{}", "]".repeat(29)),
        format!("a: &a [{items}]\n{doubled}"),
        format!("a: &a {}\n{doubled}", "x".repeat(100_000)),
    ] {
        check(&format!("algebraic:\n{rest}"), &["1: the YAML's anchors and aliases expand it..."]);
    }
    let shared =
        "algebraic:\n  white: &w [Kc8, Ra1, Pb6]\n  black: [Ka8, Bb8, Pa7, Pb7]\ncopy: *w\n";
    check(shared, &["@"]);
}

#[test]
fn a_bad_document_costs_only_itself() {
    let good = "---\nalgebraic:\n  white: [Kc8, Ra1, Pb6]\n  black: [Ka8, Bb8, Pa7, Pb7]\nstipulation: '#2'\n";
    check(&good.replace(' ', "\u{a0}"), &["@ #2"]);
    let deep = format!("---\nalgebraic:\n{}a\n", "- ".repeat(10_000));
    check(
        &format!("{good}---\nalgebraic: [\n{deep}{good}"),
        &["@ #2", "6: bad YAML on line...", "8: the YAML has more than...", "@ #2"],
    );
}
