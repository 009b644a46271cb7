//! The values that the lanes of a warp pass to one another.

use crate::limits::WARP_SIZE;

/// What the lanes of a warp operation brought to it.
pub struct Exchange {
    present: u32,
    words_per_lane: usize,
    words: Vec<u32>,
}

impl Exchange {
    pub(super) fn new<'a>(present: u32, offers: impl Iterator<Item = (usize, &'a [u32])>) -> Self {
        let mut offers = offers.peekable();
        let words_per_lane = offers.peek().map_or(0, |(_, offer)| offer.len());
        let mut words = vec![0; words_per_lane * WARP_SIZE];
        for (lane, offer) in offers {
            let place = words[lane * words_per_lane..].iter_mut().take(words_per_lane);
            place.zip(offer).for_each(|(word, offered)| *word = *offered);
        }
        Self { present, words_per_lane, words }
    }

    /// The lanes that took part.
    pub fn present(&self) -> u32 {
        self.present
    }

    /// What `lane` brought: zeros if it took no part.
    pub fn of(&self, lane: usize) -> &[u32] {
        &self.words[lane * self.words_per_lane..][..self.words_per_lane]
    }
}
