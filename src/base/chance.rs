//! Seeded randomness for property tests, so that a failure can be repeated.

pub struct Chance(u64);

impl Chance {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// SplitMix64.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// A sample with a few pieces cut, doubled or swapped for troublesome bytes.
    pub fn mangle(&mut self, sample: &[u8]) -> Vec<u8> {
        const TROUBLE: [&str; 24] = [
            "\0",
            "\n",
            "\r",
            "\t",
            " ",
            "\"",
            "'",
            "\\",
            "#",
            "$",
            "%",
            ":",
            ",",
            "=",
            "-",
            "[",
            "]",
            "{",
            "}",
            "(",
            "é",
            "\u{feff}",
            "0",
            "99999999999999999999",
        ];
        let mut bytes = sample.to_vec();
        for _ in 0..=self.below(4) {
            let start = self.below(bytes.len() + 1);
            let end = (start + self.below(9)).min(bytes.len());
            let patch = match self.below(5) {
                0 => Vec::new(),
                1 => bytes[start..end].repeat(2 + self.below(3)),
                2 => vec![self.below(256) as u8],
                3 => [self.pick(&TROUBLE).as_bytes(), &bytes[start..end]].concat(),
                _ => self.pick(&TROUBLE).as_bytes().to_vec(),
            };
            bytes.splice(start..end, patch);
        }
        bytes
    }
}

/// Feeds a parser mangled samples, and fails with the input if it panics. `FUZZ_ROUNDS` makes the
/// search longer.
pub fn fuzz(samples: &[impl AsRef<[u8]>], parse: impl Fn(&[u8])) {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut chance = Chance::new(seed);
        let sample = chance.pick(samples).as_ref();
        let input = chance.mangle(sample);
        let survived =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parse(&input))).is_ok();
        assert!(survived, "seed {seed}: b\"{}\"", input.escape_ascii());
    }
}

/// [`fuzz`], for a parser of text.
pub fn fuzz_text(samples: &[&str], parse: impl Fn(&str)) {
    fuzz(samples, |bytes| parse(&String::from_utf8_lossy(bytes)));
}
