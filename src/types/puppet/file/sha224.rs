//! SHA-224 (FIPS 180-4), which ring lacks.

const START: [u32; 8] = [
    0xc105_9ed8,
    0x367c_d507,
    0x3070_dd17,
    0xf70e_5939,
    0xffc0_0b31,
    0x6858_1511,
    0x64f9_8fa7,
    0xbefa_4fa4,
];

/// The first 32 bits after the point in the cube roots of the first 64 primes.
const ROUNDS: [u32; 64] = {
    let (mut constants, mut found, mut number) = ([0; 64], 0, 2u128);
    while found < 64 {
        let mut divisor = 2;
        while number % divisor != 0 {
            divisor += 1;
        }
        if divisor == number {
            let (mut root, mut bit) = (0u128, 1 << 35);
            while bit > 0 {
                root |= if (root | bit).pow(3) <= number << 96 { bit } else { 0 };
                bit >>= 1;
            }
            constants[found] = root as u32;
            found += 1;
        }
        number += 1;
    }
    constants
};

pub struct Sha224 {
    state: [u32; 8],
    block: [u8; 64],
    length: u64,
}

impl Sha224 {
    pub fn new() -> Self {
        Self { state: START, block: [0; 64], length: 0 }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let at = (self.length % 64) as usize;
            self.block[at] = byte;
            self.length += 1;
            if at == 63 {
                self.compress();
            }
        }
    }

    pub fn finish(mut self) -> String {
        let bits = self.length.wrapping_mul(8);
        self.update(&[0x80]);
        while self.length % 64 != 56 {
            self.update(&[0]);
        }
        self.update(&bits.to_be_bytes());
        crate::base::text::hex(&self.state.map(u32::to_be_bytes).as_flattened()[..28])
    }

    fn compress(&mut self) {
        let sum = |terms: &[u32]| terms.iter().fold(0u32, |sum, term| sum.wrapping_add(*term));
        let mix = |word: u32, first: u32, second: u32| {
            word.rotate_right(first) ^ word.rotate_right(second)
        };
        let mut words = [0; 64];
        for (word, bytes) in words.iter_mut().zip(self.block.as_chunks().0) {
            *word = u32::from_be_bytes(*bytes);
        }
        for at in 16..64 {
            let (far, near) = (words[at - 15], words[at - 2]);
            words[at] = sum(&[
                words[at - 16],
                mix(far, 7, 18) ^ far >> 3,
                words[at - 7],
                mix(near, 17, 19) ^ near >> 10,
            ]);
        }
        let mut working = self.state;
        for (word, constant) in words.into_iter().zip(ROUNDS) {
            let [a, b, c, d, e, f, g, h] = working;
            let first =
                sum(&[h, mix(e, 6, 11) ^ e.rotate_right(25), e & f ^ !e & g, constant, word]);
            let second = sum(&[mix(a, 2, 13) ^ a.rotate_right(22), a & b ^ a & c ^ b & c]);
            working = [sum(&[first, second]), a, b, c, sum(&[d, first]), e, f, g];
        }
        for (kept, added) in self.state.iter_mut().zip(working) {
            *kept = kept.wrapping_add(added);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Command;

    #[test]
    fn it_agrees_with_sha224sum_around_each_block_boundary() {
        for length in [0, 3, 55, 56, 63, 64, 65, 119, 120, 100_000] {
            let bytes: Vec<u8> = (0..length).map(|at: u32| (at * 7) as u8).collect();
            let mut hasher = Sha224::new();
            bytes.chunks(37).for_each(|chunk| hasher.update(chunk));
            assert_eq!(
                hasher.finish() + "  -\n",
                Command::new("sha224sum").input(bytes).check().unwrap()
            );
        }
    }
}
