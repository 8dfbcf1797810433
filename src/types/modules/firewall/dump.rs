//! What iptables-save prints: tables, their chains, and each rule as words.

use std::cell::OnceCell;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::rc::Rc;

use super::values::is_among;
use crate::base::error::{Result, fail};
use crate::base::text::is_same;

/// Enough for each option that has two, once.
const MOST_SPELLINGS: usize = 64;

#[derive(Clone, Default)]
pub struct Dump {
    pub chains: Vec<LiveChain>,
    /// In the order printed, and so those of one chain together.
    pub rules: Vec<Rc<LiveRule>>,
    /// The tables that iptables-nft would not print, since nft has put rules of its own there.
    pub hidden_tables: Vec<String>,
}

#[derive(Clone)]
pub struct LiveChain {
    pub table: String,
    pub name: String,
    /// In lower case. Only a built-in chain has one.
    pub policy: Option<String>,
}

pub struct LiveRule {
    pub table: String,
    pub chain: String,
    /// As it was printed. Empty for a rule that has been inserted since.
    pub line: String,
    /// What follows the chain, as iptables takes it back.
    pub words: Vec<String>,
    /// The first, if it has several.
    pub comment: Option<String>,
    /// See [`super::names::own_name`], which each insertion asks of every rule in the chain.
    pub is_well_named: OnceCell<bool>,
}

impl LiveRule {
    pub fn new(table: &str, chain: &str, line: &str, words: Vec<String>) -> Self {
        let comment = words.windows(4).find(|it| it[..3] == ["-m", "comment", "--comment"]);
        let comment = comment.and_then(|it| it.last().cloned());
        let (table, chain, line) = (table.into(), chain.into(), line.into());
        Self { table, chain, line, words, comment, is_well_named: OnceCell::new() }
    }

    pub fn is_in(&self, table: &str, chain: &str) -> bool {
        self.chain == chain && self.table == table
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.words == other.words && self.is_in(&other.table, &other.chain)
    }

    /// The other commands that make a rule which is printed as this one. An IPv4 mask is kept in 16
    /// bytes, the last 12 of which tell whether it was given, and iptables compares them all.
    pub fn other_spellings(&self) -> Vec<Vec<String>> {
        const HOSTS: &str = "--ctorigsrc --ctorigdst --ctreplsrc --ctrepldst";
        let mut all = vec![self.words.clone()];
        // From the end, so that the indexes still to come stay true.
        for (index, pair) in self.words.windows(2).enumerate().rev() {
            let [flag, value] = pair else { continue };
            let other = match (flag.as_str(), value.as_str()) {
                ("--mask", "255.255.255.255") | ("--connlimit-mask", "32") => Vec::new(),
                _ if is_among(flag, HOSTS) && value.parse::<Ipv4Addr>().is_ok() => {
                    vec![flag.clone(), format!("{value}/32")]
                }
                _ => continue,
            };
            if all.len() < MOST_SPELLINGS {
                for mut words in all.clone() {
                    words.splice(index..index + 2, other.clone());
                    all.push(words);
                }
            }
        }
        all.split_off(1)
    }

    pub fn leads_to(&self, chain: &str) -> bool {
        self.words.windows(2).any(|it| it == ["-j", chain] || it == ["-g", chain])
    }
}

impl Dump {
    /// Anything unexpected is an error, since a rule that went unseen would be taken for absent.
    /// The tables are read after every command, so a rule that is as in `former` is taken from it.
    pub fn parse(mut text: &str, former: &Self) -> Result<Self> {
        let mut dump = Self::default();
        let mut table = None;
        while !text.is_empty() {
            if let Some(known) = former.rules.get(dump.rules.len())
                && let Some((line, [b'\n', ..])) =
                    text.as_bytes().split_at_checked(known.line.len())
                && !line.is_empty()
                && table == Some(known.table.as_str())
                && is_same(line, known.line.as_bytes())
            {
                dump.rules.push(known.clone());
                text = &text[line.len() + 1..];
                continue;
            }
            let (line, mut rest) = text.split_once('\n').unwrap_or((text, ""));
            if let Some(remark) = line.strip_prefix('#') {
                let hidden = remark.strip_prefix(" Table `");
                let hidden = hidden.and_then(|it| it.split_once("' is incompatible"));
                dump.hidden_tables.extend(hidden.map(|(name, _)| name.to_owned()));
            } else if let (None, Some(name)) = (table, line.strip_prefix('*')) {
                table = Some(name);
            } else if table.is_some() && line == "COMMIT" {
                table = None;
            } else if let Some(table) = table
                && let Some(chain) = line.strip_prefix(':')
                && let [name, policy, _counters] = chain.split(' ').collect::<Vec<_>>()[..]
            {
                let policy = (policy != "-").then(|| policy.to_lowercase());
                dump.chains.push(LiveChain { table: table.into(), name: name.into(), policy });
            } else if let Some(table) = table
                && let Some((words, whole, after)) = split_rule(text)
                && let [command, chain, words @ ..] = &words[..]
                && command == "-A"
            {
                dump.rules.push(Rc::new(LiveRule::new(table, chain, whole, words.to_vec())));
                rest = after;
            } else if !line.is_empty() {
                fail!("it printed a line that poppet does not understand: {line}");
            }
            text = rest;
        }
        match table {
            Some(table) => fail!("what it printed ends in the middle of the table {table}"),
            None => Ok(dump),
        }
    }

    pub fn chain(&self, table: &str, name: &str) -> Option<&LiveChain> {
        self.chains.iter().find(|it| it.name == name && it.table == table)
    }

    /// Where a chain's rules are among all. For a chain with none, that is at the end.
    fn span(&self, table: &str, chain: &str) -> Range<usize> {
        let is_in = |rule: &Rc<LiveRule>| rule.is_in(table, chain);
        match (self.rules.iter().position(is_in), self.rules.iter().rposition(is_in)) {
            (Some(first), Some(last)) => first..last + 1,
            _ => self.rules.len()..self.rules.len(),
        }
    }

    /// The rules of a chain, each with its index among all.
    pub fn rules_in(&self, table: &str, chain: &str) -> Vec<(usize, &Rc<LiveRule>)> {
        let span = self.span(table, chain);
        span.clone().zip(&self.rules[span]).collect()
    }

    /// The rules that have this comment.
    pub fn named(&self, name: &str) -> Vec<Rc<LiveRule>> {
        self.rules.iter().filter(|it| it.comment.as_deref() == Some(name)).cloned().collect()
    }

    /// How many rules come before it in its chain.
    pub fn place_of(&self, rule: &LiveRule) -> Option<usize> {
        self.rules_in(&rule.table, &rule.chain).iter().position(|(_, it)| it.is_same(rule))
    }

    /// After this many rules of its chain.
    pub fn insert(&mut self, rule: &Rc<LiveRule>, before: usize) {
        let span = self.span(&rule.table, &rule.chain);
        self.rules.insert(span.end.min(span.start + before), rule.clone());
    }

    /// The first of its kind, as iptables does.
    pub fn remove(&mut self, rule: &LiveRule) {
        if let Some(index) = self.rules.iter().position(|it| it.is_same(rule)) {
            self.rules.remove(index);
        }
    }

    pub fn require_visible(&self, table: &str) -> Result<()> {
        if self.hidden_tables.iter().any(|it| it == table) {
            fail!("iptables cannot read the table {table}, which has rules that only nft knows");
        }
        Ok(())
    }
}

/// The words of the first rule, its text, and what follows. A newline in quotes does not end it.
fn split_rule(text: &str) -> Option<(Vec<String>, &str, &str)> {
    let mut words: Vec<String> = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(' ');
        if rest.is_empty() || rest.starts_with('\n') {
            let whole = text.get(..text.len() - rest.len())?;
            return Some((words, whole, rest.get(1..).unwrap_or_default()));
        }
        // The names of chains and interfaces are printed bare, whatever is in them.
        let may_be_quoted = words.last().is_some_and(|it| it.starts_with("--"));
        let (word, after) = match rest.strip_prefix('"').filter(|_| may_be_quoted) {
            Some(quoted) => unquote(quoted)?,
            None => {
                let (word, after) = rest.split_at(rest.find([' ', '\n']).unwrap_or(rest.len()));
                (word.to_owned(), after)
            }
        };
        words.push(word);
        rest = after;
    }
}

fn unquote(text: &str) -> Option<(String, &str)> {
    let mut word = String::new();
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '"' => break,
            '\\' => word.push(characters.next()?),
            other => word.push(other),
        }
    }
    let rest = characters.as_str();
    (rest.is_empty() || rest.starts_with([' ', '\n'])).then_some((word, rest))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::base::chance;

    /// From iptables-save 1.8.11.
    pub const SAMPLE: &str = r#"# Generated by iptables-save v1.8.11 (nf_tables)
*filter
:INPUT DROP [0:0]
:OWN - [0:0]
-A INPUT -p tcp -m tcp --dport 5 --tcp-flags FIN,SYN NONE -j LOG --log-prefix "a\"b\\c"
-A INPUT -m comment --comment "a
COMMIT
 b\'é" -j OWN
-A INPUT
-A OWN ! -s 1.1.1.0/24 -m recent ! --update --seconds 5 --name DEFAULT --rsource -j DROP
-A OWN -m addrtype --src-type LOCAL --limit-iface-in -m limit --limit 1/sec -m quota --quota 5
COMMIT
"#;

    #[test]
    fn text_is_read_back_exactly() {
        let dump = Dump::parse(SAMPLE, &Dump::default()).unwrap();
        assert_eq!(dump.rules.len(), 5);
        assert_eq!(dump.rules[0].words.last().unwrap(), "a\"b\\c");
        assert_eq!(dump.rules[1].comment.as_deref(), Some("a\nCOMMIT\n b'é"));
        assert!(dump.rules[1].leads_to("OWN") && dump.rules[1].line.ends_with("\" -j OWN"));
        assert_eq!(dump.chain("filter", "INPUT").unwrap().policy.as_deref(), Some("drop"));
        assert_eq!(dump.chain("filter", "OWN").unwrap().policy, None);
    }

    #[test]
    fn what_was_read_before_changes_nothing() {
        let former = Dump::parse(SAMPLE, &Dump::default()).unwrap();
        let rules = |text: &str, former: &Dump| {
            let rules = Dump::parse(text, former).ok()?.rules.into_iter();
            Some(Vec::from_iter(
                rules.map(|it| [&it.table, &it.chain, &it.line].map(String::clone)),
            ))
        };
        let others = [SAMPLE.replace("*filter", "*nat"), SAMPLE.replace("INPUT\n", "INPUT -f\n")];
        chance::fuzz_text(&[SAMPLE, &others[0], &others[1]], |text| {
            assert_eq!(rules(text, &former), rules(text, &Dump::default()), "{text}");
        });
        let again = Dump::parse(SAMPLE, &former).unwrap();
        assert!(again.rules.iter().zip(&former.rules).all(|(new, old)| Rc::ptr_eq(new, old)));
    }

    #[test]
    fn each_whole_mask_may_or_may_not_have_been_given() {
        let words = "--connlimit-mask 32 --ctorigsrc 1.1.1.1 --ctorigdst 1.0.0.0/8".split(' ');
        let rule = LiveRule::new("filter", "A", "", words.map(Into::into).collect());
        let others: Vec<_> = rule.other_spellings().iter().map(|it| it.join(" ")).collect();
        let expected = [
            "--connlimit-mask 32 --ctorigsrc 1.1.1.1/32 --ctorigdst 1.0.0.0/8",
            "--ctorigsrc 1.1.1.1 --ctorigdst 1.0.0.0/8",
            "--ctorigsrc 1.1.1.1/32 --ctorigdst 1.0.0.0/8",
        ];
        assert_eq!(others, expected);
    }

    #[test]
    fn output_that_is_cut_short_is_never_a_table() {
        let start = SAMPLE.find('*').unwrap() + 1;
        for end in (start..SAMPLE.len() - 1).filter(|&end| SAMPLE.is_char_boundary(end)) {
            assert!(Dump::parse(&SAMPLE[..end], &Dump::default()).is_err(), "{end}");
        }
    }

    #[test]
    fn a_table_that_nft_has_taken_is_not_an_empty_one() {
        let dump =
            Dump::parse("# Table `filter' is incompatible, use 'nft' tool.\n", &Dump::default())
                .unwrap();
        assert!(dump.require_visible("filter").is_err() && dump.require_visible("nat").is_ok());
    }
}
