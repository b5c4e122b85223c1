//! Finding the main line of a solution that lists set play, tries, threats and variations one
//! after the other, as magazines and Popeye do. Only the move numbers tell them apart.

use super::tokens::Word;

const MOST_LINES: usize = 1000;

/// `None` in place of a move that is left out.
type Line<'a> = Vec<Option<Word<'a>>>;

/// The first whole line of the key, or else the start of one. `None` if the words are a single line.
pub fn main_line<'a>(words: &[Word<'a>]) -> Option<Vec<Word<'a>>> {
    let has_alternatives = words.iter().any(|word| word.is_alternative);
    if !has_alternatives && words.iter().all(|word| word.ply.is_none() && !word.is_any) {
        return None;
    }
    let words: Vec<_> = words.iter().copied().filter(|word| !word.is_alternative).collect();
    let (index, first) = words.iter().zip(0..).find_map(|(word, at)| Some((at, word.ply?))).unzip();
    // Set play has a higher number than the key that follows it.
    let lowest = words.iter().filter_map(|word| word.ply).min().unwrap_or(0);
    let start = first.unwrap_or(0u32).saturating_sub(index.unwrap_or(0)).min(lowest);

    let (mut line, mut best, mut count) = (Line::new(), None, 0);
    let mut is_plain = !has_alternatives;
    for word in words {
        let place = word.ply.map_or(line.len(), |ply| (ply - start) as usize);
        if place < line.len() {
            let is_list = line[place..].iter().all(|word| word.is_some_and(|w| w.follows_comma));
            if !is_list {
                keep_better(&mut best, &line);
            }
            line.truncate(place);
            count += 1;
            is_plain = false;
        } else if place > line.len() {
            line.push(None);
            is_plain = false;
        }
        line.push(Some(word).filter(|word| !word.is_any));
        is_plain &= !word.is_any;
        if count == MOST_LINES {
            break;
        }
    }
    keep_better(&mut best, &line);
    let line = best.filter(|_| !is_plain)?;
    Some(line.into_iter().map_while(|word| word).collect())
}

fn keep_better<'a>(best: &mut Option<Line<'a>>, line: &Line<'a>) {
    let flaws = |line: &Line| {
        let is_try = line[0].is_some_and(|key| key.is_try);
        let has_gap = line.iter().any(Option::is_none);
        (is_try, has_gap, line.len().is_multiple_of(2))
    };
    let has_key = line.first().is_some_and(Option::is_some);
    if has_key && best.as_ref().is_none_or(|best| flaws(line) < flaws(best)) {
        *best = Some(line.clone());
    }
}
