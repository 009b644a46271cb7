//! Edge cases and seeded random operands.

use warplab_arithmetic::Type::{self, *};

/// SplitMix64. A library may change its sequence with a new version, and only a GPU can record again.
pub struct Random(u64);

fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}

pub fn digest(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(1, |digest, value| mix(digest ^ value))
}

/// The bits of a floating type's exponent and mantissa.
pub fn fields(ty: Type) -> Option<(u32, u32)> {
    match ty {
        F16 | F16x2 => Some((5, 10)),
        BF16 | BF16x2 => Some((8, 7)),
        F32 | TF32 => Some((8, 23)),
        F64 => Some((11, 52)),
        _ => None,
    }
}

/// The type of each half, if this is a pair of 16-bit values.
pub fn half_of(ty: Type) -> Option<Type> {
    match ty {
        F16x2 => Some(F16),
        BF16x2 => Some(BF16),
        U16x2 | S16x2 => Some(B16),
        _ => None,
    }
}

const EDGES: usize = 24;

fn edges(ty: Type) -> [u64; EDGES] {
    let sign = 1u64 << (8 * ty.bytes() - 1);
    let Some((exponent_bits, mantissa_bits)) = fields(ty) else {
        let all = sign | (sign - 1);
        #[rustfmt::skip]
        return [
            0, 1, 2, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 127, 128, 255, 256,
            sign >> 8, sign - 1, sign, sign + 1, all - 128, all - 1, all,
        ];
    };
    let normal = 1 << mantissa_bits;
    let (one, infinity) = (((1 << (exponent_bits - 1)) - 1) * normal, sign - normal);
    let half_a_step = one - u64::from(mantissa_bits + 1) * normal;
    #[rustfmt::skip]
    return [
        0, sign, 1, sign | (normal - 1), normal, sign | normal, normal + 1, half_a_step,
        one - normal, one - 1, one - 2, one, sign | one, one + 1, one + normal / 2,
        sign | (one + normal + normal / 4), infinity - normal, infinity - 1, sign | (infinity - 1),
        infinity, sign | infinity, infinity + 5, infinity + normal / 2 + 3, sign | (sign - 2),
    ];
}

impl Random {
    pub fn seeded(name: &str) -> Self {
        Self(digest(name.bytes().map(u64::from)))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        mix(self.0)
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.bits() % limit
    }

    pub fn edge(&mut self, ty: Type) -> u64 {
        edges(ty)[self.below(EDGES as u64) as usize]
    }

    /// A float of either sign with an exponent in this range, as far as the type goes.
    pub fn float(&mut self, ty: Type, least: i64, most: i64) -> u64 {
        let (exponent_bits, mantissa_bits) = fields(ty).expect("a floating type");
        let bias = (1 << (exponent_bits - 1)) - 1;
        let (least, most) = ((least + bias).max(0), (most + bias).min(2 * bias));
        let field = least as u64 + self.below((most - least + 1) as u64);
        // Short mantissas make ties, and those that end in ones make carries.
        let tail = (1 << self.below(u64::from(mantissa_bits) + 1)) - 1;
        let mantissa = match self.below(4) {
            0 => self.bits() | tail,
            1 => self.bits() & !tail,
            _ => self.bits(),
        };
        (self.below(2) << exponent_bits | field) << mantissa_bits
            | mantissa & ((1 << mantissa_bits) - 1)
    }

    fn value(&mut self, ty: Type) -> u64 {
        match (fields(ty), self.below(8)) {
            (_, 0) => self.bits(),
            (Some(_), 1) => self.float(ty, -152, -120),
            (Some(_), 2) => self.float(ty, -27, 17),
            (Some(_), 3) => self.float(ty, 6, 65),
            (Some(_), _) => self.float(ty, -4, 8),
            (None, 1 | 2) => self.below(70),
            (None, 3) => (self.bits() as i64 >> self.below(64)) as u64,
            (None, 4) => self.bits() >> self.below(64) << self.below(64),
            (None, _) => self.bits(),
        }
    }
}

/// A column of `cases` values for each source. They start with every edge, or every pair of edges.
pub fn columns(sources: &[Type], cases: usize) -> Vec<Vec<u64>> {
    let mut random = Random::seeded(&format!("{sources:?}"));
    let edge_cases = if sources.len() == 1 { EDGES } else { EDGES * EDGES };
    let mut columns: Vec<Vec<u64>> = Vec::new();
    for (position, &whole) in sources.iter().enumerate() {
        let ty = half_of(whole).or(Some(whole)).filter(|&ty| ty != Pred).unwrap_or(B16);
        let column = (0..cases).map(|case| {
            let value = match position {
                0 if case < edge_cases => edges(ty)[case % EDGES],
                1 if case < edge_cases => edges(ty)[case / EDGES],
                _ if case < edge_cases => random.edge(ty),
                // Neighbours cancel, and compare closely.
                1 if case % 8 == 0 => columns[0][case] ^ random.below(4),
                _ => random.value(ty),
            };
            match half_of(whole) {
                _ if whole == Pred => random.below(2),
                Some(_) => value & 0xFFFF | (random.value(ty) & 0xFFFF) << 16,
                None => value & u64::MAX >> (64 - 8 * ty.bytes()),
            }
        });
        columns.push(column.collect());
    }
    columns
}
