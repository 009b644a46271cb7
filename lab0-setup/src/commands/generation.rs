//! What a compute capability is called, and what it brought.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use serde::Serialize;

/// Major and minor.
pub type Capability = (u32, u32);

/// The labs' kernels rely on each thread of a warp making its own progress.
const OLDEST_SUPPORTED: Capability = (7, 0);

#[derive(Serialize)]
pub struct Generation {
    pub name: &'static str,
    /// The compute capabilities that belong to it.
    #[serde(skip)]
    pub span: RangeInclusive<Capability>,
    pub cards: &'static str,
    /// What it has that the generation before it lacks.
    pub adds: &'static str,
}

/// The oldest first.
pub static GENERATIONS: [Generation; 7] = [
    Generation {
        name: "Pascal",
        span: (6, 0)..=(6, 9),
        cards: "P100, GTX 10",
        adds: "unified memory that migrates on demand, f64 atomic add",
    },
    Generation {
        name: "Volta",
        span: (7, 0)..=(7, 2),
        cards: "V100",
        adds: "independent thread scheduling, f16 tensor cores",
    },
    Generation {
        name: "Turing",
        span: (7, 5)..=(7, 5),
        cards: "T4, RTX 20",
        adds: "8-bit and 4-bit integer tensor cores",
    },
    Generation {
        name: "Ampere",
        span: (8, 0)..=(8, 8),
        cards: "A100, RTX 30",
        adds: "asynchronous copies to shared memory, TF32 and bf16",
    },
    Generation {
        name: "Ada",
        span: (8, 9)..=(8, 9),
        cards: "L4, RTX 40",
        adds: "8-bit float tensor cores",
    },
    Generation {
        name: "Hopper",
        span: (9, 0)..=(9, 9),
        cards: "H100, H200",
        adds: "clusters of blocks, the tensor memory accelerator",
    },
    Generation {
        name: "Blackwell",
        span: (10, 0)..=(12, 9),
        cards: "B200, RTX 50",
        adds: "4-bit and 6-bit float tensor cores",
    },
];

pub fn of(capability: Capability) -> Option<&'static Generation> {
    GENERATIONS.iter().find(|generation| generation.span.contains(&capability))
}

/// Also for a card that the table does not know.
pub fn name_of(capability: Capability) -> &'static str {
    match of(capability) {
        Some(generation) => generation.name,
        None if capability.0 < 6 => "older than Pascal",
        None => "a generation that this course does not know",
    }
}

/// The driver compiles the kernels for whichever card it has, so no card is too new.
pub fn runs_the_labs(capability: Capability) -> bool {
    capability >= OLDEST_SUPPORTED
}

pub fn knows_each_generation() -> Result<()> {
    let expected = [
        ((5, 2), "older than Pascal", false),
        ((6, 1), "Pascal", false),
        ((7, 0), "Volta", true),
        ((7, 5), "Turing", true),
        ((8, 6), "Ampere", true),
        ((8, 9), "Ada", true),
        ((9, 0), "Hopper", true),
        ((10, 3), "Blackwell", true),
        ((12, 0), "Blackwell", true),
        ((14, 0), "a generation that this course does not know", true),
    ];
    for (capability, name, runs) in expected {
        let found = (name_of(capability), runs_the_labs(capability));
        ensure!(found == (name, runs), "{capability:?} is taken for {found:?}");
    }
    Ok(())
}
