//! What the hardware would count.

use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// The accesses of one sort, such as loads from global memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// Instructions issued: one for each warp, however many of its lanes take part.
    pub requests: u64,
    /// Accesses by single threads: the active lanes, summed over the requests.
    pub lanes: u64,
    /// Bytes that the threads asked for.
    pub bytes: u64,
    /// What the requests cost: 32-byte sectors in global memory, wavefronts in shared memory,
    /// distinct addresses in constant memory.
    pub cost: u64,
    /// What they would cost if they were coalesced and free of bank conflicts.
    pub least_cost: u64,
}

impl Traffic {
    /// Sectors or wavefronts for each request; 0 without requests.
    pub fn cost_per_request(&self) -> f64 {
        self.cost as f64 / self.requests.max(1) as f64
    }

    /// Active lanes for each request: 32 unless warps diverge or are partly empty.
    pub fn lanes_per_request(&self) -> f64 {
        self.lanes as f64 / self.requests.max(1) as f64
    }

    /// Sectors wasted by poor coalescing, or wavefronts lost to bank conflicts.
    pub fn excess(&self) -> u64 {
        self.cost - self.least_cost
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.lanes += other.lanes;
        self.bytes += other.bytes;
        self.cost += other.cost;
        self.least_cost += other.least_cost;
    }
}

impl Add for Traffic {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

/// The counts for a run, a kernel or a source line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    /// Loads from global memory.
    pub global_loads: Traffic,
    /// Stores to global memory.
    pub global_stores: Traffic,
    /// Atomic operations on global memory.
    pub global_atomics: Traffic,
    /// Loads from shared memory.
    pub shared_loads: Traffic,
    /// Stores to shared memory.
    pub shared_stores: Traffic,
    /// Atomic operations on shared memory.
    pub shared_atomics: Traffic,
    /// Loads from constant memory.
    pub constant_loads: Traffic,
    /// Block barriers passed, one for each block.
    pub barriers: u64,
    /// Shuffles, votes, warp barriers and tensor-core instructions, one for each warp.
    pub warp_operations: u64,
    /// Multiply-adds done by tensor cores.
    pub tensor_multiply_adds: u64,
    /// Kernel launches.
    pub launches: u64,
    /// Blocks, summed over the launches.
    pub blocks: u64,
    /// Threads, summed over the launches.
    pub threads: u64,
    /// Copies between host and device, in either direction.
    pub copies: u64,
    /// Bytes copied from the host to the device.
    pub bytes_to_device: u64,
    /// Bytes copied from the device to the host.
    pub bytes_to_host: u64,
    /// Bytes copied between host and device while a kernel was free to run.
    pub overlapped_bytes: u64,
    /// The most device memory in use at one time.
    pub peak_device_bytes: u64,
}

impl Counters {
    /// Wavefronts that shared loads and stores lost to bank conflicts.
    pub fn bank_conflicts(&self) -> u64 {
        (self.shared_loads + self.shared_stores).excess()
    }

    /// Each sort of access, with its name and the unit of its cost.
    pub fn traffic(&self) -> [(&'static str, &'static str, Traffic); 7] {
        [
            ("global_load", "sectors", self.global_loads),
            ("global_store", "sectors", self.global_stores),
            ("global_atomic", "sectors", self.global_atomics),
            ("shared_load", "wavefronts", self.shared_loads),
            ("shared_store", "wavefronts", self.shared_stores),
            ("shared_atomic", "wavefronts", self.shared_atomics),
            ("constant_load", "addresses", self.constant_loads),
        ]
    }

    /// Every count under its name in the JSON report.
    pub fn named(&self) -> Vec<(String, u64)> {
        let accesses = self.traffic().into_iter().flat_map(|(name, unit, traffic)| {
            [
                (format!("{name}s"), traffic.lanes),
                (format!("{name}_bytes"), traffic.bytes),
                (format!("{name}_requests"), traffic.requests),
                (format!("{name}_{unit}"), traffic.cost),
            ]
        });
        let others = [
            ("bank_conflicts", self.bank_conflicts()),
            ("barriers", self.barriers),
            ("warp_operations", self.warp_operations),
            ("tensor_multiply_adds", self.tensor_multiply_adds),
            ("launches", self.launches),
            ("blocks", self.blocks),
            ("threads", self.threads),
            ("copies", self.copies),
            ("bytes_to_device", self.bytes_to_device),
            ("bytes_to_host", self.bytes_to_host),
            ("overlapped_bytes", self.overlapped_bytes),
            ("peak_device_bytes", self.peak_device_bytes),
        ];
        accesses.chain(others.map(|(name, count)| (name.to_owned(), count))).collect()
    }
}

impl AddAssign for Counters {
    fn add_assign(&mut self, other: Self) {
        self.global_loads += other.global_loads;
        self.global_stores += other.global_stores;
        self.global_atomics += other.global_atomics;
        self.shared_loads += other.shared_loads;
        self.shared_stores += other.shared_stores;
        self.shared_atomics += other.shared_atomics;
        self.constant_loads += other.constant_loads;
        self.barriers += other.barriers;
        self.warp_operations += other.warp_operations;
        self.tensor_multiply_adds += other.tensor_multiply_adds;
        self.launches += other.launches;
        self.blocks += other.blocks;
        self.threads += other.threads;
        self.copies += other.copies;
        self.bytes_to_device += other.bytes_to_device;
        self.bytes_to_host += other.bytes_to_host;
        self.overlapped_bytes += other.overlapped_bytes;
        self.peak_device_bytes = self.peak_device_bytes.max(other.peak_device_bytes);
    }
}
