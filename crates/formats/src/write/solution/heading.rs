//! What stands above a diagram.

use deepmate_model::Source;

use crate::notation::one_line;

/// No part has a line break or a control code.
#[derive(Clone, Debug, Default)]
pub struct Heading {
    pub title: Option<String>,
    pub author: Option<String>,
    pub source: Option<String>,
    pub award: Option<String>,
}

impl Heading {
    pub fn of(source: &Source) -> Heading {
        let field = |names: &[&str]| {
            let mut values = names.iter().filter_map(|name| source.field(name));
            values.find(|value| !matches!(*value, "" | "?")).map(|value| one_line(value).into())
        };
        Heading {
            author: field(&["author", "authors", "composer"]),
            source: field(&["origin", "source"]),
            award: field(&["award", "distinction"]),
            title: source.id.as_deref().map(|id| one_line(id).into()),
        }
    }

    /// A title that only repeats the author or the source is left out, but for a twin's letter.
    pub fn lines(&self) -> Vec<&str> {
        let title = self.title.as_deref().map(|title| {
            let mut repeated = [&self.author, &self.source].into_iter().flatten();
            repeated.find_map(|part| title.strip_prefix(part.as_str())).unwrap_or(title).trim()
        });
        let parts = [&self.author, &self.source, &self.award].map(Option::as_deref);
        parts.into_iter().chain([title]).flatten().filter(|line| !line.is_empty()).collect()
    }
}
